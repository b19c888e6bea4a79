// The levels that need no file.
#include "level/parts.h"
#include "support/landscape.h"
#include "support/program.h"
#include "support/town.h"

#include <stdlib.h>
#include <string.h>

// A small level is a quarter as wide, at the same density.
enum { PROP_MODELS = 16, SMALL_SHARE = 4, TOWN_BLOCKS = 4 };

typedef struct recipe {
    const char *name;
    uint32_t blocks;       // Of a town. The rest is for the outdoors
    uint32_t cells;        // Along each side of the ground
    float spacing, relief; // The width of a cell, and the bound on a height
    bool is_heightfield;   // Or else the ground is a mesh
    uint32_t prop_count;
} recipe;

static const recipe recipes[] = {{"town", .blocks = TOWN_BLOCKS},
                                 {"city", .blocks = 35},
                                 {"woods", 0, 128, 128, 48, false, 5000},
                                 {"hills", 0, 512, 32, 640, true, 0},
                                 {"country", 0, 512, 32, 640, true, 5000}};

static const recipe *find_recipe(const char *name) {
    for (size_t i = 0; i < sizeof recipes / sizeof *recipes; i++)
        if (strcmp(name, recipes[i].name) == 0)
            return &recipes[i];
    return NULL;
}

bool level_is_generated(const char *path) {
    return find_recipe(path) != NULL;
}

void level_generate_town(level *self, uint32_t blocks) {
    town built = build_town(blocks, 1);
    self->corners = built.corners;
    self->triangle_count = built.triangle_count;
    level_become_one_mesh(self);
}

static volley_vec3 ground_at(const recipe *plan, float x, float y) {
    return (volley_vec3){x, y, plan->relief * landscape_height(x, y)};
}

static volley_vec3 ground_sample(const recipe *plan, uint32_t column, uint32_t row) {
    return ground_at(plan, (float)column * plan->spacing, (float)row * plan->spacing);
}

static volley_shape *ground_heightfield(const recipe *plan) {
    uint32_t side = plan->cells + 1;
    float *heights = allocate((size_t)side * side, sizeof *heights);
    for (uint32_t i = 0; i < side * side; i++)
        heights[i] = ground_sample(plan, i % side, i / side).z;
    volley_heightfield_desc desc = {sizeof desc, side, side, plan->spacing, plan->spacing, .heights = heights};
    volley_shape *shape;
    require(volley_shape_create_heightfield(NULL, &desc, &shape), plan->name);
    free(heights);
    return shape;
}

// Frees the soup.
static volley_shape *shape_of(triangle_soup soup) {
    volley_shape *shape = mesh_shape(soup.corners, soup.triangle_count, VOLLEY_BUILD_DEFAULT, NULL);
    free(soup.corners);
    return shape;
}

static volley_shape *ground_mesh(const recipe *plan) {
    triangle_soup soup = {0};
    for (uint32_t row = 0; row < plan->cells; row++)
        for (uint32_t column = 0; column < plan->cells; column++)
            soup_add_quad(&soup, ground_sample(plan, column, row), ground_sample(plan, column + 1, row),
                          ground_sample(plan, column + 1, row + 1), ground_sample(plan, column, row + 1));
    return shape_of(soup);
}

// Each prop has its own heading, a slight lean, and an uneven scale.
static void scatter_props(level *self, const recipe *plan) {
    volley_shape *models[PROP_MODELS];
    generator random = {1};
    for (uint32_t i = 0; i < PROP_MODELS; i++)
        models[i] = shape_of(build_prop(i));
    for (uint32_t i = 0; i < plan->prop_count; i++) {
        float draws[8], side = (float)plan->cells * plan->spacing;
        for (int k = 0; k < 8; k++)
            draws[k] = random_between(&random, 0, 1);
        volley_object_desc *prop = level_add_object(self, models[i % PROP_MODELS]);
        volley_shape_retain(prop->shape);
        prop->position = ground_at(plan, side * draws[0], side * draws[1]);
        prop->rotation = (volley_quat){0.08f * (draws[2] - 0.5f), 0.08f * (draws[3] - 0.5f),
                                       sinf(180 * DEGREE * draws[4]), cosf(180 * DEGREE * draws[4])};
        prop->scale =
            vec3_scaled((volley_vec3){1, 0.85f + 0.3f * draws[5], 0.85f + 0.3f * draws[6]}, 0.75f + 0.6f * draws[7]);
    }
    for (uint32_t i = 0; i < PROP_MODELS; i++)
        volley_shape_release(models[i]);
}

bool level_generates_heightfield(const char *name) {
    return find_recipe(name)->is_heightfield;
}

uint32_t level_generate(level *self, const char *name, bool small) {
    recipe plan = *find_recipe(name);
    if (small) {
        plan.blocks /= plan.blocks > TOWN_BLOCKS ? SMALL_SHARE : 1;
        plan.cells /= SMALL_SHARE;
        plan.prop_count /= SMALL_SHARE * SMALL_SHARE;
    }
    if (plan.blocks) {
        level_generate_town(self, plan.blocks);
        return 1;
    }
    (void)level_add_object(self, plan.is_heightfield ? ground_heightfield(&plan) : ground_mesh(&plan));
    scatter_props(self, &plan);
    level_commit(self);
    level_cut(self);
    self->has_terrain = true;
    return 1;
}

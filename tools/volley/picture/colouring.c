// The colour of a surface before it is lit, and the legend that explains it.
#include "picture/camera.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The keys of BY_SURFACE. Those of models follow.
enum { FLOOR, WALL, CEILING, FIRST_MODEL };
enum { LEGEND_PIXELS = 24, MOST_COST = 255 };

static uint64_t key_of(const camera *self, const volley_hit *hit) {
    volley_area area;
    volley_vec3 before = vec3_plus(hit->point, hit->normal, 1e-4f * self->reach);
    uint32_t model = self->models[hit->object.index];
    switch (self->colouring) {
    case BY_SURFACE:
        return model ? FIRST_MODEL + model - 1 : hit->normal.z > 0.7f ? FLOOR : hit->normal.z < -0.7f ? CEILING : WALL;
    case BY_MATERIAL:
        return hit->material;
    case BY_CONTENTS:
        return hit->contents;
    case BY_AREA:
        require(volley_areas_locate(volley_scene_areas(self->session.scene), 1, VOLLEY_REPEAT(&before), &area),
                "locating");
        return area.index;
    default:
        return hit->object.index;
    }
}

typedef struct instance {
    uintptr_t shape;
    uint32_t index;
} instance;

static int by_shape(const void *a, const void *b) {
    const instance *first = a, *second = b;
    return first->shape != second->shape ? first->shape > second->shape ? 1 : -1
                                         : (first->index > second->index) - (first->index < second->index);
}

// The instances of one shape get one colour, or a forest would be confetti. One box may be scaled into anything, so
// boxes do not count.
static void find_models(camera *self) {
    size_t count;
    require(volley_view_get_objects(self->session.view, NULL, 0, &count), "the scene");
    volley_object *objects = allocate(count, sizeof *objects);
    instance *instances = allocate(count, sizeof *instances);
    require(volley_view_get_objects(self->session.view, objects, count, &count), "the scene");
    for (size_t i = 0; i < count; i++) {
        volley_object_desc desc = {.size = sizeof desc};
        require(volley_view_get_object(self->session.view, objects[i], &desc), "an object");
        volley_shape_info shape = {.size = sizeof shape};
        require(volley_shape_get_info(desc.shape, &shape), "an object");
        instances[i] = (instance){shape.kind == VOLLEY_SHAPE_BOX ? 0 : (uintptr_t)desc.shape, objects[i].index};
    }
    qsort(instances, count, sizeof *instances, by_shape);
    self->models = allocate(count ? objects[count - 1].index + 1 : 0, sizeof *self->models);
    for (size_t i = 1, first = 0; i < count; i++) {
        first = instances[i].shape == instances[first].shape ? first : i;
        if (first < i && instances[i].shape)
            self->models[instances[i].index] = self->models[instances[first].index] = instances[first].index + 1;
    }
    free(instances);
    free(objects);
}

static int by_count(const void *a, const void *b) {
    const category *first = a, *second = b;
    return first->count != second->count ? first->count < second->count ? 1 : -1
                                         : (first->key > second->key) - (first->key < second->key);
}

void camera_find_categories(camera *self, const volley_hit *hits, size_t count) {
    find_models(self);
    ramp_create(&self->heat, HEAT_RAMP);
    self->categories = allocate(count, sizeof *self->categories);
    for (const volley_hit *hit = hits; hit < hits + count; hit++) {
        if (hit->outcome != VOLLEY_HIT)
            continue;
        category found = {key_of(self, hit), *hit}, *known = self->categories;
        while (known < self->categories + self->category_count && known->key != found.key)
            known++;
        if (known == self->categories + self->category_count)
            self->categories[self->category_count++] = found;
        known->count++;
    }
    qsort(self->categories, self->category_count, sizeof *self->categories, by_count);
    self->category_count = self->category_count < CATEGORY_COUNT ? self->category_count : CATEGORY_COUNT;
}

// The commonest categories get the plain colours, which the legend shows.
static colour colour_of_key(const camera *self, uint64_t key) {
    if (self->colouring == BY_SURFACE && key < FIRST_MODEL)
        return colour_of_hex((const uint32_t[]){0xd9ceb4, 0xb9bec6, 0xa9b3bd}[key]);
    if (self->colouring == BY_AREA && key == VOLLEY_NO_AREA)
        return colour_of_hex(0x707070);
    for (size_t rank = 0; rank < self->category_count; rank++)
        if (self->categories[rank].key == key)
            return category_colour(rank);
    return category_colour(CATEGORY_COUNT + key * 7 % ((uint64_t)2 * CATEGORY_COUNT));
}

// All of a level would be too much to highlight, so of that only the primitive is.
static bool is_highlighted(const camera *self, const volley_hit *hit) {
    volley_object_desc desc = {.size = sizeof desc};
    if (self->highlight.outcome != VOLLEY_HIT || hit->object.index != self->highlight.object.index)
        return false;
    require(volley_view_get_object(self->session.view, hit->object, &desc), "the object");
    return !(desc.flags & VOLLEY_OBJECT_LEVEL) || hit->primitive == self->highlight.primitive;
}

static colour colour_of_cost(const camera *self, const volley_ray *ray) {
    volley_account account = {.size = sizeof account};
    volley_sweep sweep = {ray->start, ray->end, 0, ray->filter};
    require(volley_explain(self->session.view, &sweep, sizeof sweep, &account, NULL, 0, 0), "explaining");
    return ramp_at(&self->heat, log2f(1 + (float)(account.nodes + account.narrow_tests)) / log2f(1 + MOST_COST));
}

colour camera_colour(const camera *self, const volley_ray *ray, const volley_hit *hit) {
    if (self->colouring == BY_COST)
        return colour_of_cost(self, ray);
    if (hit->outcome == VOLLEY_INSIDE)
        return colour_of_hex(0x3d434b);
    if (hit->outcome != VOLLEY_HIT)
        return colour_of_hex(0xe6edf3);
    colour base = self->colouring == BY_NORMAL ? vec3_plus((colour){0.5f, 0.5f, 0.5f}, hit->normal, 0.5f)
                                               : colour_of_key(self, key_of(self, hit));
    return is_highlighted(self, hit) ? vec3_between(base, colour_of_hex(0xff8c1a), 0.75f) : base;
}

static const char *label_of(const camera *self, const category *shown, char label[LABEL_BYTES]) {
    const session *scene = &self->session;
    const volley_material *material =
        volley_scene_material(scene->scene, shown->example.object.index, shown->example.material);
    const char *area = volley_scene_area_name(scene->scene, (uint32_t)shown->key);
    char name[LABEL_BYTES];
    if (self->colouring == BY_SURFACE && shown->key < FIRST_MODEL)
        return (const char *const[]){"floor", "wall", "ceiling"}[shown->key];
    if (self->colouring == BY_SURFACE || self->colouring == BY_OBJECT)
        (void)snprintf(label, LABEL_BYTES, "%s%.200s", self->colouring == BY_SURFACE ? "like " : "",
                       session_label(scene, shown->example.object, name));
    else if (self->colouring == BY_MATERIAL && material && material->name)
        return strrchr(material->name, '/') ? strrchr(material->name, '/') + 1 : material->name;
    else if (self->colouring == BY_AREA && (area || shown->key == VOLLEY_NO_AREA))
        return area ? area : "no area";
    else
        (void)snprintf(label, LABEL_BYTES, "%s %llu",
                       self->colouring == BY_AREA       ? "area"
                       : self->colouring == BY_MATERIAL ? "material"
                                                        : "contents",
                       (unsigned long long)shown->key);
    return label;
}

// One line along the bottom, with as many entries as fit.
void camera_draw_legend(const camera *self, const canvas *onto) {
    double x = 10, y = onto->height - 8.0;
    pen_colour(onto, colour_of_hex(PAPER), 0.88);
    cairo_rectangle(onto->pen, 0, (double)onto->height - LEGEND_PIXELS, onto->width, LEGEND_PIXELS);
    cairo_fill(onto->pen);
    if (self->colouring == BY_COST) {
        (void)draw_scale(onto, x, y, &self->heat, "nodes and exact tests, on a log scale", 0, MOST_COST);
        return;
    }
    if (isfinite(self->cut))
        x += 16 + draw_text(onto, x, y, 0, "cut at z = %.5g", self->cut);
    for (int axis = 0; self->colouring == BY_NORMAL && axis < 3; axis++)
        x = draw_swatch(onto, x, y, (colour){axis == 0 ? 1 : 0.5f, axis == 1 ? 1 : 0.5f, axis == 2 ? 1 : 0.5f},
                        (const char *const[]){"+x", "+y", "+z"}[axis]);
    for (size_t i = 0; self->colouring != BY_NORMAL && i < self->category_count; i++) {
        char room[LABEL_BYTES];
        const char *label = label_of(self, &self->categories[i], room);
        if (x + 16 + draw_text(onto, 0, -100, 0, "%s", label) > onto->width)
            break;
        x = draw_swatch(onto, x, y, colour_of_key(self, self->categories[i].key), label);
    }
}

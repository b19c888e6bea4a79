#include "support/town.h"
#include "support/program.h"
#include "support/random.h"
#include <math.h>

enum { STOREY = 128, WALL = 8, BAY = 96, PILLAR_SIDES = 12 };

typedef struct wall {
    volley_vec3 origin;
    bool along_y;
} wall;

static void add_wall_piece(town *self, wall wall, float from, float to, float bottom, float top) {
    volley_vec3 o = wall.origin;
    soup_add_box(self, (volley_vec3){o.x + (wall.along_y ? 0 : from), o.y + (wall.along_y ? from : 0), o.z + bottom},
                 (volley_vec3){o.x + (wall.along_y ? WALL : to), o.y + (wall.along_y ? to : WALL), o.z + top});
}

// Each bay is blank, a window, or on the ground floor a door.
static void add_wall(town *self, generator *random, wall wall, uint32_t bays) {
    float solid_from = 0;
    for (uint32_t bay = 0; bay < bays; bay++) {
        uint32_t kind = random_below(random, 4);
        float left = (float)(bay * BAY + 24), right = left + 48;
        if (kind == 0)
            continue;
        add_wall_piece(self, wall, solid_from, left, 0, STOREY - WALL);
        add_wall_piece(self, wall, left, right, 96, STOREY - WALL);
        if (kind > 1 || wall.origin.z > 0)
            add_wall_piece(self, wall, left, right, 0, 44);
        solid_from = right;
    }
    add_wall_piece(self, wall, solid_from, (float)(bays * BAY + WALL), 0, STOREY - WALL);
}

static void add_house(town *self, generator *random, float x, float y) {
    uint32_t bays = 2, storeys = 1 + random_below(random, 3);
    float side = (float)(bays * BAY), far_x = x + side + WALL, far_y = y + side + WALL, z = 0;
    for (uint32_t storey = 0; storey < storeys; storey++) {
        for (int i = 0; i < 4; i++)
            add_wall(self, random, (wall){{x + (i == 3 ? side : 0), y + (i == 1 ? side : 0), z}, i >= 2}, bays);
        z += STOREY;
        soup_add_box(self, (volley_vec3){x, y, z - WALL}, (volley_vec3){far_x, far_y, z});
    }
    volley_vec3 peak = {(x + far_x) / 2, (y + far_y) / 2, z + random_between(random, 40, 110)};
    const volley_vec3 eaves[4] = {{x, y, z}, {far_x, y, z}, {far_x, far_y, z}, {x, far_y, z}};
    for (int i = 0; i < 4; i++)
        soup_add_triangle(self, eaves[i], eaves[(i + 1) % 4], peak);
}

static void add_pillar(town *self, float x, float y, float radius, float height) {
    volley_vec3 ring[PILLAR_SIDES];
    for (int i = 0; i < PILLAR_SIDES; i++)
        ring[i] = (volley_vec3){x + radius * (float)cos(2 * M_PI * i / PILLAR_SIDES),
                                y + radius * (float)sin(2 * M_PI * i / PILLAR_SIDES), 0};
    for (int i = 0; i < PILLAR_SIDES; i++) {
        volley_vec3 a = ring[i], b = ring[(i + 1) % PILLAR_SIDES], above_a = {a.x, a.y, height},
                    above_b = {b.x, b.y, height};
        soup_add_quad(self, a, b, above_b, above_a);
        soup_add_triangle(self, above_a, above_b, (volley_vec3){x, y, height + 2 * radius});
    }
}

town build_town(uint32_t blocks, uint64_t seed) {
    town self = {0};
    generator random = {seed};
    for (uint32_t block = 0; block < blocks * blocks; block++) {
        uint32_t column = block % blocks, row = block / blocks;
        float x = (float)(column * TOWN_BLOCK), y = (float)(row * TOWN_BLOCK), far_x = x + TOWN_BLOCK,
              far_y = y + TOWN_BLOCK;
        soup_add_quad(&self, (volley_vec3){x, y, 0}, (volley_vec3){far_x, y, 0}, (volley_vec3){far_x, far_y, 0},
                      (volley_vec3){x, far_y, 0});
        for (int plot = 0; plot < 4; plot++) {
            float plot_x = x + TOWN_STREET + (plot & 1 ? 256.0f : 0.0f) + random_between(&random, 8, 48);
            float plot_y = y + TOWN_STREET + (plot & 2 ? 256.0f : 0.0f) + random_between(&random, 8, 48);
            if (random_below(&random, 6))
                add_house(&self, &random, plot_x, plot_y);
            else
                for (int i = 0; i < 4; i++)
                    add_pillar(&self, plot_x + (i & 1 ? 160.0f : 40.0f), plot_y + (i & 2 ? 160.0f : 40.0f), 14,
                               random_between(&random, 80, 200));
        }
        add_pillar(&self, x + TOWN_STREET - 8, y + TOWN_STREET - 8, 6, 140);
    }
    return self;
}

#include "support/landscape.h"
#include "support/random.h"

#include <math.h>

enum { OCTAVES = 5, WIDEST_HILL = 2048, MAX_SIDES = 32, FOOTING = -16 };

static float lattice_value(uint32_t column, uint32_t row, uint32_t octave) {
    generator random = {(uint64_t)octave << 56 | (uint64_t)row << 28 | column};
    return random_between(&random, -1, 1);
}

static float blend(float from, float to, float share) {
    return from + (to - from) * share * share * (3 - 2 * share);
}

// Value noise. The weights are 1/2, 1/4 and so on, so their sum stays below 1.
float landscape_height(float x, float y) {
    float height = 0;
    for (uint32_t octave = 0; octave < OCTAVES; octave++) {
        float cell = (float)(WIDEST_HILL >> octave), u = x / cell - floorf(x / cell), v = y / cell - floorf(y / cell);
        uint32_t column = (uint32_t)(x / cell), row = (uint32_t)(y / cell);
        float low = blend(lattice_value(column, row, octave), lattice_value(column + 1, row, octave), u);
        float high = blend(lattice_value(column, row + 1, octave), lattice_value(column + 1, row + 1, octave), u);
        height += blend(low, high, v) / (float)(2u << octave);
    }
    return height;
}

typedef struct ring {
    float radius, z;
} ring;

// A closed surface through the rings from the bottom up, with every vertex moved in or out by up to a tenth.
static void add_rings(triangle_soup *soup, generator *random, const ring *rings, uint32_t count, uint32_t sides) {
    volley_vec3 below[MAX_SIDES], above[MAX_SIDES];
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t side = 0; side < sides; side++) {
            float radius = rings[i].radius * random_between(random, 0.9f, 1.1f);
            double angle = 2 * M_PI * side / sides;
            above[side] = (volley_vec3){radius * (float)cos(angle), radius * (float)sin(angle), rings[i].z};
        }
        for (uint32_t side = 0; side < sides; side++) {
            uint32_t next = (side + 1) % sides;
            volley_vec3 centre = {0, 0, rings[i].z};
            if (i == 0)
                soup_add_triangle(soup, centre, above[next], above[side]);
            else
                soup_add_quad(soup, below[side], below[next], above[next], above[side]);
            if (i == count - 1)
                soup_add_triangle(soup, centre, above[side], above[next]);
        }
        for (uint32_t side = 0; side < sides; side++)
            below[side] = above[side];
    }
}

static void add_boulder(triangle_soup *soup, generator *random, uint32_t detail) {
    float size = random_between(random, 36, 72);
    const ring rings[] = {{0.7f * size, FOOTING},     {0.9f * size, 0.2f * size}, {size, 0.5f * size},
                          {0.9f * size, 0.8f * size}, {0.7f * size, 1.1f * size}, {0.3f * size, 1.3f * size}};
    add_rings(soup, random, rings, 6, 12 + 4 * detail);
}

static void add_conifer(triangle_soup *soup, generator *random, uint32_t detail) {
    ring rings[16] = {{12, FOOTING}, {9, 80}};
    uint32_t count = 2, tiers = 4 + detail;
    for (uint32_t tier = 0; tier < tiers; tier++) {
        float radius = 84 * (1 - (float)tier / (float)tiers), z = 72 + 40 * (float)tier;
        rings[count++] = (ring){radius, z};
        rings[count++] = (ring){radius / 4, z + 48};
    }
    add_rings(soup, random, rings, count, 10 + 2 * detail);
}

static void add_fence(triangle_soup *soup, uint32_t detail) {
    uint32_t posts = 9 + 4 * detail;
    float half = 8 * (float)posts;
    for (uint32_t post = 0; post < posts; post++) {
        float x = 16 * (float)post - half;
        soup_add_box(soup, (volley_vec3){x, -1, FOOTING}, (volley_vec3){x + 9, 1, 72});
    }
    soup_add_box(soup, (volley_vec3){-half, 1, 16}, (volley_vec3){half, 4, 22});
    soup_add_box(soup, (volley_vec3){-half, 1, 44}, (volley_vec3){half, 4, 50});
}

// It is open at the front, and its walls are planks with gaps between them.
static void add_shed(triangle_soup *soup, uint32_t detail) {
    float half = 48 + 10 * (float)detail, plank = (104.0f - FOOTING) / (float)(3 + detail);
    for (uint32_t i = 0; i < 3 + detail; i++) {
        float low = FOOTING + plank * (float)i, high = low + plank - 1;
        soup_add_box(soup, (volley_vec3){-half, -half, low}, (volley_vec3){3 - half, half, high});
        soup_add_box(soup, (volley_vec3){half - 3, -half, low}, (volley_vec3){half, half, high});
        soup_add_box(soup, (volley_vec3){-half, half, low}, (volley_vec3){half, half + 3, high});
    }
    soup_add_box(soup, (volley_vec3){-half - 8, -half - 8, 104}, (volley_vec3){half + 8, half + 8, 110});
}

triangle_soup build_prop(uint32_t model) {
    triangle_soup soup = {0};
    generator random = {model};
    uint32_t kind = model % 4, detail = model / 4 % 4;
    if (kind == 0)
        add_boulder(&soup, &random, detail);
    else if (kind == 1)
        add_conifer(&soup, &random, detail);
    else if (kind == 2)
        add_fence(&soup, detail);
    else
        add_shed(&soup, detail);
    return soup;
}

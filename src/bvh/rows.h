// A box as two rows of four, which compilers keep in a register each. The fourth numbers mean nothing.
#ifndef VOLLEY_BVH_ROWS_H
#define VOLLEY_BVH_ROWS_H

#include "bvh/node.h"
#include <string.h>

typedef struct rows {
    _Alignas(16) float low[4], high[4];
} rows;

static const rows no_rows = {{INFINITY, INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY, -INFINITY}};

ALWAYS_INLINE rows rows_of(const aabb *box) {
    rows loaded;
    static_assert(sizeof loaded == sizeof *box, "An AABB is two rows");
    memcpy(loaded.low, box, sizeof loaded.low);
    memcpy(loaded.high, (const char *)box + sizeof loaded.low, sizeof loaded.high);
    return loaded;
}

ALWAYS_INLINE aabb aabb_of_rows(const rows *box, uint32_t child, uint32_t contents) {
    return (aabb){{box->low[0], box->low[1], box->low[2]}, child, {box->high[0], box->high[1], box->high[2]}, contents};
}

ALWAYS_INLINE void include_rows(rows *restrict all, const rows *restrict more) {
    NOT_UNROLLED
    for (int i = 0; i < 4; i++) {
        all->low[i] = min_f(all->low[i], more->low[i]);
        all->high[i] = max_f(all->high[i], more->high[i]);
    }
}

ALWAYS_INLINE float rows_area(const rows *box) {
    float x = box->high[0] - box->low[0], y = box->high[1] - box->low[1], z = box->high[2] - box->low[2];
    return x * y + y * z + z * x;
}

ALWAYS_INLINE rows enclosing_rows(const aabb *aabbs, uint32_t count) {
    rows all = no_rows;
    for (uint32_t i = 0; i < count; i++) {
        rows box = rows_of(&aabbs[i]);
        include_rows(&all, &box);
    }
    return all;
}

#endif

// A tree is stored as the kernels read it, so loading is a copy and a check.
#ifndef VOLLEY_BVH_COOKED_H
#define VOLLEY_BVH_COOKED_H

#include "bvh/tree.h"
#include "core/cooked.h"

static inline void put_tree(cooked_writer *to, const tree *top, const void *lines, uint32_t line_count) {
    tree stored;
    memcpy(&stored, top, sizeof stored);
    stored.offset = 0; // It depends on the size of pointers
    put_bytes(to, &stored, sizeof stored);
    put_bytes(to, lines, line_count * sizeof(line));
}

static inline void take_tree(tree *top, void *lines, const char *stored, uint32_t line_count) {
    memcpy(top, stored, sizeof *top);
    set_lines(top, memcpy(lines, stored + sizeof *top, line_count * sizeof(line)));
}

#endif

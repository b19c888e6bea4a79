// Shapes as cooked data, without their envelope.
#ifndef VOLLEY_SHAPE_COOKED_H
#define VOLLEY_SHAPE_COOKED_H

#include "core/cooked.h"
#include "shape/shape.h"

enum { COOKED_ONE_SIDED = 1, COOKED_CONTENTS = 2, COOKED_MATERIALS = 4, COOKED_FLAGS = 7 };

bool vl_are_bounds(volley_bounds box);

void vl_write_shape(const volley_shape *shape, cooked_writer *to);

// It needs the default float mode, and an allocator that is not null.
volley_status vl_read_shape(const volley_allocator *allocator, cooked_reader *from, volley_shape **shape);

// cooked_polytopes.c: the polytopes of a hull or brush set. Reading fills a builder whose arrays, apart from
// `polytopes`, are the reader's bytes.
volley_status vl_read_polytopes(cooked_reader *from, uint32_t count, uint32_t index_count, polytope_builder *builder);

#endif

#include "traverse/occluders.h"

enum { CELLS_PER_KEY = 8 };

bool vl_occluders_prepare(occluders *self, const volley_allocator *allocator, size_t keys, uint32_t bound) {
    uint32_t wanted = keys && bound >= LINE_CELLS ? LINE_CELLS : 0;
    while (wanted && wanted / CELLS_PER_KEY < keys && wanted <= bound / 2)
        wanted *= 2;
    if (wanted > self->cell_count) {
        void *cells = vl_allocate_zeroed(allocator, wanted * sizeof *self->cells);
        if (!cells)
            return false;
        vl_occluders_release(self, allocator);
        self->cells = cells;
        self->cell_count = wanted;
    }
    self->round++;
    return true;
}

void vl_occluders_release(occluders *self, const volley_allocator *allocator) {
    vl_release(allocator, (void *)self->cells, self->cell_count * sizeof *self->cells);
}

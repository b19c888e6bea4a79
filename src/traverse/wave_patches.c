// The stage that opens a heightfield's patches, each as three nodes of cells would be.
#include "simd/slabs.h"
#include "traverse/wave_stages.h"

typedef struct found_patches {
    four places[LIST_ROOM]; // A corner, and a cell's sides
    patch_samples samples[MAX_WALKS];
    uint32_t row_steps[MAX_WALKS];
} found_patches;

// A job's stack has room for the tests of only so many walks.
enum { TESTED_AT_ONCE = 2 * LANES };

// The fields of patch_slabs, for that many.
typedef struct aimed_patches {
    _Alignas(lanes) float near[3][TESTED_AT_ONCE], far[3][TESTED_AT_ONCE], step[3][TESTED_AT_ONCE];
    uint32_t backward[2][TESTED_AT_ONCE];
} aimed_patches;

// It also has the patches' heights fetched.
ALWAYS_INLINE void find_patches(wave *self, keyed_list *list, found_patches *found) {
    for (size_t i = 0, count = list->count; i < count; i++) {
        const frame *in = listed_frame(self, list->walks + i);
        const tile *within = tile_in(in->lines);
        const grid_point first = cell_in_tile(within, list->with[i]);
        const patch_samples samples = found->samples[i] = samples_of_patch(&within->grid, first);
        UNROLLED
        for (size_t row = 0; row <= PATCH_ROWS; row++)
            PREFETCH((const void *)((uintptr_t)samples.first + row * samples.stride * sizeof(float)));
        found->row_steps[i] = 1u << KIND_BITS << within->row_shift;
        found->places[i] = place_of_cell(&within->grid, first);
    }
    PAD_TO_LANES(found->places, list->count);
    pad_list(list);
}

ALWAYS_INLINE void aim_at_patches(wave *self, const uint32_t *walks, const four *places, aimed_patches *aimed,
                                  size_t first) {
    frame *frames[LANES];
    const four *each[LANES];
    lanes origin[4], move[4], where[4], place[4];
    find_frames(self, walks, frames);
    FOR_EACH_LANE (lane)
        each[lane] = places + lane;
    gather_fields(frames, offsetof(frame, origin), origin);
    gather_fields(frames, offsetof(frame, move), move);
    gather_fields(frames, offsetof(frame, first_line), where);
    gather_fields(each, 0, place);
    UNROLLED
    for (size_t axis = 0; axis < 3; axis++) {
        lane_slab slab = slab_of(lane_negate(origin[axis]), move[axis], where[1], origin[3], false, splat(0));
        if (axis < 2) {
            const lanes corner = lane_mul(place[axis], place[2 + axis]);
            slab.near = lane_add_product(slab.near, corner, slab.inverse);
            slab.far = lane_add_product(slab.far, corner, slab.inverse);
            slab.inverse = lane_mul(slab.inverse, place[2 + axis]);
            lane_store(aimed->backward[axis] + first, lane_shift_right(move[axis], 31));
        }
        lane_store(aimed->near[axis] + first, slab.near);
        lane_store(aimed->far[axis] + first, slab.far);
        lane_store(aimed->step[axis] + first, slab.inverse);
    }
}

// The pushes wait for a loop of their own, or the chain would be too long for the processor to overlap.
typedef struct tested_patches {
    lanes times[TESTED_AT_ONCE][PATCH_PARTS];
    uint8_t crossed[TESTED_AT_ONCE][4];
} tested_patches;

ALWAYS_INLINE void test_patches(wave *self, const uint32_t *walks, size_t count, const patch_samples *samples,
                                const aimed_patches *aimed, bool any, tested_patches *restrict tested) {
    for (size_t i = 0; i < count; i++) {
        patch_slabs test = {.backward = {aimed->backward[0][i], aimed->backward[1][i]}};
        UNROLLED
        for (size_t axis = 0; axis < 3; axis++) {
            test.near[axis] = splat(aimed->near[axis][i]);
            test.far[axis] = splat(aimed->far[axis][i]);
            test.step[axis] = splat(aimed->step[axis][i]);
        }
        lane_spans spans[PATCH_PARTS];
        cross_patch(samples[i], &test, splat(START), splat(listed_frame(self, walks + i)->limit), spans);
        UNROLLED
        for (size_t part = 0; part < PATCH_PARTS; part++) {
            tested->crossed[i][part] = (uint8_t)mask_bits(lane_before(spans[part].enter, spans[part].leave));
            if (!any)
                tested->times[i][part] = spans[part].enter;
        }
    }
}

ALWAYS_INLINE void push_cells(wave *self, const keyed_list *list, const found_patches *found, size_t first, bool any) {
    const size_t count = min_size(list->count - first, TESTED_AT_ONCE);
    const uint32_t *walks = list->walks + first;
    aimed_patches aimed;
    tested_patches tested;
    for (size_t i = 0; i < count; i += LANES)
        aim_at_patches(self, walks + i, found->places + first + i, &aimed, i);
    test_patches(self, walks, count, found->samples + first, &aimed, any, &tested);
    static const int32_t columns[LANES] = {0, 8, 16, 24, 0, 8, 16, 24}, rows[LANES] = {0, 0, 0, 0, 3, 3, 3, 3};
    static_assert(1 << KIND_BITS == 8, "The columns are as in children");
    uint32_t *out = self->moved.walks + self->moved.count;
    const uint32_t room = self->part_bytes - PATCH_PARTS * ROOM_TO_PUSH;
    for (size_t i = 0; i < count; i++) {
        uint32_t walk = walks[i];
        const frame *in = listed_frame(self, walks + i);
        if (RARELY(walk % 0x10000 > in->ray + room)) {
            give_up(self, in->ray);
            continue;
        }
        const lanes row = splat_bits(found->row_steps[first + i]), time_mask = splat_bits(in->time_mask);
        lanes children = lane_add_bits(lane_add_bits(lane_load(columns), lane_mul_bits(lane_load(rows), row)),
                                       splat_bits(child_of(CELL_CHILD, list->with[first + i])));
        UNROLLED
        for (size_t part = 0; part < PATCH_PARTS; part++, children = lane_add_bits(children, row))
            walk = push(self, walk,
                        (tested_node){any ? children : keys_of(tested.times[i][part], children, time_mask),
                                      tested.crossed[i][part]});
        *out++ = walk;
    }
    self->moved.count = (size_t)(out - self->moved.walks);
}

void FOR_THIS_ISA(open_patches)(wave *self, keyed_list *list) {
    found_patches found;
    find_patches(self, list, &found);
    for (size_t first = 0; first < list->count; first += TESTED_AT_ONCE)
        if (self->any)
            push_cells(self, list, &found, first, true);
        else
            push_cells(self, list, &found, first, false);
    self->stats->nodes += list->count;
}

// The stage that opens a heightfield's patches, each as three nodes of cells would be.
#include "simd/slabs.h"
#include "traverse/wave_stages.h"

// The fields of patch_slabs, for a list of walks.
typedef struct aimed_patches {
    _Alignas(CACHE_LINE) float near[3][MAX_WALKS], far[3][MAX_WALKS], step[3][MAX_WALKS];
    uint32_t backward[2][MAX_WALKS], row_steps[MAX_WALKS];
    patch_samples samples[MAX_WALKS];
} aimed_patches;

// Turns the keys into cells, and has the patches' heights fetched. A row of `places` is a corner and a cell's sides.
ALWAYS_INLINE void find_patches(wave *self, keyed_list *list, aimed_patches *aimed, four places[LIST_ROOM]) {
    for (size_t i = 0, count = list->count; i < count; i++) {
        const frame *in = listed_frame(self, list->walks + i);
        const tile *within = tile_in(in->lines);
        const grid_point first = cell_in_tile(within, list->with[i] = child_in_key(in, list->with[i]) >> KIND_BITS);
        const patch_samples samples = aimed->samples[i] = samples_of_patch(&within->grid, first);
        UNROLLED
        for (size_t row = 0; row <= PATCH_ROWS; row++)
            PREFETCH((const void *)((uintptr_t)samples.first + row * samples.stride * sizeof(float)));
        aimed->row_steps[i] = 1u << KIND_BITS << within->row_shift;
        places[i] = place_of_cell(&within->grid, first);
    }
    PAD_TO_LANES(places, list->count);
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
    lanes times[MAX_WALKS][PATCH_PARTS];
    uint8_t crossed[MAX_WALKS][4];
} tested_patches;

ALWAYS_INLINE void test_patches(wave *self, const keyed_list *list, const aimed_patches *aimed, bool any,
                                tested_patches *restrict tested) {
    for (size_t i = 0, count = list->count; i < count; i++) {
        patch_slabs test = {.backward = {aimed->backward[0][i], aimed->backward[1][i]}};
        UNROLLED
        for (size_t axis = 0; axis < 3; axis++) {
            test.near[axis] = splat(aimed->near[axis][i]);
            test.far[axis] = splat(aimed->far[axis][i]);
            test.step[axis] = splat(aimed->step[axis][i]);
        }
        lane_spans spans[PATCH_PARTS];
        cross_patch(aimed->samples[i], &test, splat(START), splat(listed_frame(self, list->walks + i)->limit), spans);
        UNROLLED
        for (size_t part = 0; part < PATCH_PARTS; part++) {
            tested->crossed[i][part] = (uint8_t)mask_bits(lane_before(spans[part].enter, spans[part].leave));
            if (!any)
                tested->times[i][part] = spans[part].enter;
        }
    }
}

ALWAYS_INLINE void push_cells(wave *self, const keyed_list *list, const aimed_patches *aimed, bool any) {
    tested_patches tested;
    test_patches(self, list, aimed, any, &tested);
    static const int32_t columns[LANES] = {0, 8, 16, 24, 0, 8, 16, 24}, upper[LANES] = {0, 0, 0, 0, -1, -1, -1, -1};
    static_assert(1 << KIND_BITS == 8, "The columns are as in children");
    uint32_t *out = self->moved.walks + self->moved.count;
    const uint32_t room = self->part_bytes - PATCH_PARTS * ROOM_TO_PUSH;
    for (size_t i = 0, count = list->count; i < count; i++) {
        uint32_t walk = list->walks[i];
        const frame *in = listed_frame(self, list->walks + i);
        if (RARELY(walk % 0x10000 > in->ray + room)) {
            give_up(self, in->ray);
            continue;
        }
        const lanes row = splat_bits(aimed->row_steps[i]), two_rows = lane_add_bits(row, row),
                    time_mask = splat_bits(in->time_mask);
        lanes children = lane_add_bits(lane_add_bits(lane_load(columns), lane_and(lane_load(upper), row)),
                                       splat_bits(child_of(CELL_CHILD, list->with[i])));
        UNROLLED
        for (size_t part = 0; part < PATCH_PARTS; part++, children = lane_add_bits(children, two_rows))
            walk = push(self, walk,
                        (tested_node){any ? children : keys_of(tested.times[i][part], children, time_mask),
                                      tested.crossed[i][part]});
        *out++ = walk;
    }
    self->moved.count = (size_t)(out - self->moved.walks);
}

void FOR_THIS_ISA(open_patches)(wave *self, keyed_list *list) {
    aimed_patches aimed;
    four places[LIST_ROOM];
    find_patches(self, list, &aimed, places);
    for (size_t first = 0; first < list->count; first += LANES)
        aim_at_patches(self, list->walks + first, places + first, &aimed, first);
    if (self->any)
        push_cells(self, list, &aimed, true);
    else
        push_cells(self, list, &aimed, false);
    self->stats->nodes += list->count;
}

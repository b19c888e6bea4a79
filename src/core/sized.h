// Structs that the caller passes with their size, which is that of the headers it was compiled with. Fields that the
// caller lacks are read as zero and never written. Fields that the library lacks must be zero, and are written as zero.
#ifndef VOLLEY_CORE_SIZED_H
#define VOLLEY_CORE_SIZED_H

#include "core/check.h"
#include "core/memory.h"
#include <assert.h>
#include <volley/volley.h>

// Each struct as it was first released: its last field, and its size where pointers have 64 bits. A row never changes.
#define SIZED_STRUCTS(ROW)                                                                                             \
    ROW(volley_account, hit.flags, 136)                                                                                \
    ROW(volley_area_desc, cell_count, 48)                                                                              \
    ROW(volley_ball, filter, 48)                                                                                       \
    ROW(volley_batch_desc, flags, 40)                                                                                  \
    ROW(volley_brushes_desc, brush_count, 48)                                                                          \
    ROW(volley_builder_desc, profiler, 24)                                                                             \
    ROW(volley_candidate, narrow_tests, 52)                                                                            \
    ROW(volley_capture_desc, reserved, 40)                                                                             \
    ROW(volley_contact, mover_feature, 72)                                                                             \
    ROW(volley_contents_result, contents, 8)                                                                           \
    ROW(volley_counters, occluder_hits, 80)                                                                            \
    ROW(volley_difference, target, 32)                                                                                 \
    ROW(volley_draw_desc, areas, 48)                                                                                   \
    ROW(volley_escape, object, 40)                                                                                     \
    ROW(volley_flight, reserved, 80)                                                                                   \
    ROW(volley_heightfield_desc, materials, 40)                                                                        \
    ROW(volley_hit, flags, 72)                                                                                         \
    ROW(volley_hit_detail, user, 40)                                                                                   \
    ROW(volley_hull_desc, plane_count, 48)                                                                             \
    ROW(volley_interest_results, invalid_count, 64)                                                                    \
    ROW(volley_job_desc, user, 32)                                                                                     \
    ROW(volley_light_ray, reserved, 72)                                                                                \
    ROW(volley_link_desc, cost, 48)                                                                                    \
    ROW(volley_list, count, 8)                                                                                         \
    ROW(volley_mesh_desc, reserved, 96)                                                                                \
    ROW(volley_motion, angle, 128)                                                                                     \
    ROW(volley_motion_result, hit.flags, 96)                                                                           \
    ROW(volley_move, snap_distance, 136)                                                                               \
    ROW(volley_move_result, ground_material, 80)                                                                       \
    ROW(volley_neighbour, primitive, 32)                                                                               \
    ROW(volley_object_desc, user, 96)                                                                                  \
    ROW(volley_observer, teams, 52)                                                                                    \
    ROW(volley_pool_desc, pinning, 24)                                                                                 \
    ROW(volley_position, margin, 104)                                                                                  \
    ROW(volley_profiler, user, 32)                                                                                     \
    ROW(volley_query, capacity, 80)                                                                                    \
    ROW(volley_queue_desc, sweep_capacity, 24)                                                                         \
    ROW(volley_ray, filter, 64)                                                                                        \
    ROW(volley_raycast_hit, primitive, 20)                                                                             \
    ROW(volley_raycasts, filter, 160)                                                                                  \
    ROW(volley_region, filter, 56)                                                                                     \
    ROW(volley_replay_info, unread_bytes, 32)                                                                          \
    ROW(volley_route, waypoints, 40)                                                                                   \
    ROW(volley_shaft, filter, 80)                                                                                      \
    ROW(volley_shape_info, bytes, 64)                                                                                  \
    ROW(volley_sight_frame, areas, 72)                                                                                 \
    ROW(volley_sight_results, invalid_count, 64)                                                                       \
    ROW(volley_span, flags, 68)                                                                                        \
    ROW(volley_step, seen_count, 64)                                                                                   \
    ROW(volley_sweep, reserved, 112)                                                                                   \
    ROW(volley_target, points, 24)                                                                                     \
    ROW(volley_touch, material, 48)                                                                                    \
    ROW(volley_transmittance, transmittance, 8)                                                                        \
    ROW(volley_view_info, nodes_touched, 72)                                                                           \
    ROW(volley_viewer, mask, 24)                                                                                       \
    ROW(volley_workers_desc, user, 40)                                                                                 \
    ROW(volley_world_desc, flags, 32)

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-sizeof-expression): it takes a type and a member of any type
#define DECLARE_FIRST_SIZE(type, last, bytes)                                                                          \
    enum { FIRST_SIZE_##type = offsetof(type, last) + sizeof(((type *)0)->last) };                                     \
    static_assert(sizeof(void *) != 8 || FIRST_SIZE_##type == (bytes), #type " may grow only at its end");
SIZED_STRUCTS(DECLARE_FIRST_SIZE)
// NOLINTEND(bugprone-macro-parentheses, bugprone-sizeof-expression)

// Every struct has a field of 32 bits, so its size is a multiple of that. A size past the limit is taken for one that
// was never set, since following it would run far beyond the caller's struct.
enum { STRUCT_SIZE_STEP = 4, MAX_STRUCT_SIZE = 4096 };

typedef struct sized_type {
    uint32_t first, own; // Its size when it was first released, and in this library. `first` is 0 if it cannot grow
} sized_type;

// The first two are initialisers, and the third is a value.
#define GROWING(type)                                                                                                  \
    { FIRST_SIZE_##type, sizeof(type) }
#define FIXED(type)                                                                                                    \
    { 0, sizeof(type) }
#define SIZED(type) ((sized_type)GROWING(type))

// Whether some release, earlier or later, can have this size. Arrays that the library only writes need no other check.
static inline volley_status check_struct_size(sized_type type, size_t size) {
    return size == type.own ||
                   (type.first && size >= type.first && size <= MAX_STRUCT_SIZE && size % STRUCT_SIZE_STEP == 0)
               ? VOLLEY_OK
               : VOLLEY_ERROR_STRUCT_SIZE;
}

// Checks the size of an array that the library reads, and that no element sets a field that the library lacks.
volley_status vl_check_input(sized_type type, const void *theirs, size_t size, size_t count);

// Copies `count` structs to an array of another size, cutting each short or filling it with zeros.
void vl_copy_structs(void *to, size_t to_size, const void *from, size_t from_size, size_t count);

// Gives a checked array in the library's layout: itself if it has that, and otherwise a copy in `copy`. Null if that
// needs memory and there is none, or if `theirs` is null.
const void *vl_in_own_layout(sized_type type, const void *theirs, size_t size, size_t count,
                             const volley_allocator *allocator, buffer *copy);

// The rest is for structs that start with their size. They need not be aligned.
static inline size_t stated_size(const void *theirs) {
    size_t size;
    memcpy(&size, theirs, sizeof size);
    return size;
}

// Checks and copies the caller's struct. Null gives all zeros.
volley_status vl_read_sized(void *ours, sized_type type, const void *theirs);

// Whether vl_write_sized will succeed, for a call that has to know before it changes anything.
static inline volley_status check_output(sized_type type, const void *theirs) {
    return theirs ? check_struct_size(type, stated_size(theirs)) : VOLLEY_ERROR_NULL_ARGUMENT;
}

// Fills the caller's struct, after the size at its start.
volley_status vl_write_sized(void *theirs, const void *ours, sized_type type);

#endif

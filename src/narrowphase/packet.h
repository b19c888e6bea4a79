// The narrow phase of a packet: rays from one start. Each function is a loop over the rays that compilers vectorise. It
// finds the bits that the narrow phase of one ray does, or else says that it is unsure.
#ifndef VOLLEY_NARROWPHASE_PACKET_H
#define VOLLEY_NARROWPHASE_PACKET_H

#include "narrowphase/ray.h"

enum { PACKET_RAYS = WIDTH };

typedef struct packet_vectors {
    _Alignas(CACHE_LINE) double at[3][PACKET_RAYS];
} packet_vectors;

ALWAYS_INLINE vec vector_of_ray(const packet_vectors *all, size_t ray) {
    return (vec){all->at[0][ray], all->at[1][ray], all->at[2][ray]};
}

ALWAYS_INLINE void set_vector_of_ray(packet_vectors *all, size_t ray, vec v) {
    all->at[0][ray] = v.x;
    all->at[1][ray] = v.y;
    all->at[2][ray] = v.z;
}

// direction_to_local for each.
static inline void directions_to_local(const transform *to_world, packet_vectors *restrict all) {
    const transform own = *to_world;
    for (size_t i = 0; own.rotated && i < PACKET_RAYS; i++)
        set_vector_of_ray(all, i, transposed_times(&own.rotation, vector_of_ray(all, i)));
    for (size_t i = 0; own.scaled && i < PACKET_RAYS; i++)
        set_vector_of_ray(all, i,
                          (vec){all->at[0][i] / own.scale.x, all->at[1][i] / own.scale.y, all->at[2][i] / own.scale.z});
}

#define UNSURE_TIME (-1.0)

typedef struct packet_meetings {
    _Alignas(CACHE_LINE) double times[PACKET_RAYS]; // Infinite for a miss, or UNSURE_TIME
    double sides[PACKET_RAYS];                      // Of a triangle, 1 from behind. Of a polytope, the face
} packet_meetings;

// It holds for the rays whose axes order_ray puts as it does `model`'s.
ALWAYS_INLINE void packet_crosses(const ordered_ray *model, const packet_vectors *restrict moves,
                                  const float corners[3][3], bool one_sided, packet_meetings *restrict found) {
    const double *x = moves->at[model->axes[0]], *y = moves->at[model->axes[1]], *z = moves->at[model->axes[2]];
    vec offsets[3];
    UNROLLED
    for (int k = 0; k < 3; k++)
        offsets[k] = (vec){corners[model->axes[0]][k] - model->from[0], corners[model->axes[1]][k] - model->from[1],
                           corners[model->axes[2]][k] - model->from[2]};
    NOT_UNROLLED
    for (size_t i = 0; i < PACKET_RAYS; i++) {
        sheared_triangle at;
        double areas[3], certainties[3];
        UNROLLED
        for (int k = 0; k < 3; k++)
            shear_corner(&at, k, offsets[k], (vec){x[i], y[i], z[i]});
        UNROLLED
        for (int k = 0; k < 3; k++)
            areas[k] = quick_area(&at, k, &certainties[k]);
        crossing crossed = crossing_of(areas, at.depth, z[i], one_sided);
        double time = crossed.meets ? crossed.time : INFINITY;
        found->times[i] = min_d(min_d(certainties[0], certainties[1]), certainties[2]) > 0 ? time : UNSURE_TIME;
        found->sides[i] = crossed.from_behind ? 1 : 0;
    }
}

// Heights within these shares of the coordinates are left to the narrow phase of one ray. Its own noise is 2^-42 of
// those at the start, and 2^-46 of those at the end.
#define UNSURE_START_HEIGHT 0x1p-34
#define UNSURE_END_HEIGHT 0x1p-44

// `near` is the size of the coordinates of the start, the object and its shape together, and `far` that of the start,
// the object and the ends. Both are in local units.
static inline void packet_enters(vec start, const packet_vectors *restrict ends, const polytope *solid, double near,
                                 double far, packet_meetings *restrict found) {
    const face *faces = solid->faces, *last = faces + solid->face_count;
    const double unsure = UNSURE_START_HEIGHT * near, unsure_at_end = UNSURE_END_HEIGHT * far;
    _Alignas(CACHE_LINE) double enter[PACKET_RAYS] = {0}, at_end[PACKET_RAYS], at_entry[PACKET_RAYS];
    bool outside = false, touches = false;
    for (size_t i = 0; i < PACKET_RAYS; i++)
        at_end[i] = at_entry[i] = -INFINITY;
    for (const face *each = faces; each < last; each++) {
        const face plane = *each;
        double from = dot(plane.normal, start) - plane.distance, number = (double)(each - faces);
        touches |= fabs(from) <= unsure;
        if (from <= 0)
            continue;
        outside = true;
        NOT_UNROLLED
        for (size_t i = 0; i < PACKET_RAYS; i++) {
            double to = dot(plane.normal, vector_of_ray(ends, i)) - plane.distance, time = from / (from - to);
            at_end[i] = max_d(at_end[i], to);
            found->sides[i] = time > enter[i] ? number : found->sides[i];
            enter[i] = max_d(time, enter[i]);
        }
    }
    // A ray has not left by the time that it enters if it is then still behind the other faces.
    for (const face *each = faces; each < last; each++) {
        const face plane = *each;
        double from = dot(plane.normal, start) - plane.distance;
        if (from > 0)
            continue;
        NOT_UNROLLED
        for (size_t i = 0; i < PACKET_RAYS; i++)
            at_entry[i] = max_d(at_entry[i],
                                from + (dot(plane.normal, vector_of_ray(ends, i)) - plane.distance - from) * enter[i]);
    }
    const double if_sure = outside && !touches ? INFINITY : UNSURE_TIME;
    NOT_UNROLLED
    for (size_t i = 0; i < PACKET_RAYS; i++) {
        double inside = ((at_end[i] < -unsure_at_end) & (at_entry[i] < -unsure)) ? enter[i] : UNSURE_TIME;
        double beyond = ((at_end[i] < -unsure_at_end) & (at_entry[i] > unsure)) ? INFINITY : inside;
        found->times[i] = min_d(at_end[i] > unsure_at_end ? INFINITY : beyond, if_sure);
    }
}

#endif

// Characters in metres, who stand on their positions, for the tests of the mover.
#ifndef VOLLEY_TESTS_SUPPORT_CHARACTERS_H
#define VOLLEY_TESTS_SUPPORT_CHARACTERS_H

#include "checks.h"

#define DEGREE 0.017453292f
#define GRAVITY 9.8f

enum { BOX_BODY, CAPSULE_BODY, THIN_BODY, WIDE_BODY, BALL_BODY, TURNED_BODY, BODY_COUNT };

typedef struct person {
    volley_move move;
    volley_move_result moved;
    volley_touch touches[4];
    float rising;
} person;

static inline volley_quat about(volley_vec3 axis, float angle) {
    return (volley_quat){axis.x * sinf(angle / 2), axis.y * sinf(angle / 2), axis.z * sinf(angle / 2), cosf(angle / 2)};
}

static inline person person_at(volley_vec3 feet, uint32_t kind) {
    const volley_volume volumes[BODY_COUNT] = {
        volley_box_volume(0.3f, 0.3f, 0.9f), volley_capsule_volume(0.3f, 0.6f),
        volley_capsule_volume(0.12f, 0.78f), volley_capsule_volume(0.45f, 0.45f),
        volley_sphere_volume(0.5f),          {{0.35f, 0.2f, 0.9f}, .rotation = about((volley_vec3){0, 0, 1}, 0.5f)}};
    return (person){{{feet.x, feet.y, feet.z + 0.02f},
                     .offset = {0, 0, kind == BALL_BODY ? 0.5f : 0.9f},
                     .skin = 0.01f,
                     .volume = volumes[kind],
                     .step_height = 0.3f,
                     .snap_distance = 0.3f}};
}

// One tick at a level velocity, under gravity.
static inline void take_tick(person *who, float x, float y, float hertz) {
    who->move.move = (volley_vec3){x / hertz, y / hertz, (who->rising - GRAVITY / hertz) / hertz};
    const volley_query query = volley_with_touches(volley_moves(&who->move, 1, &who->moved), who->touches, 4);
    MUST(volley_run(view, &query));
    who->move.position = who->moved.position;
    who->move.ride = who->moved.ride;
    who->rising = who->moved.remaining.z * hertz;
}

static inline volley_object add_block(volley_vec3 low, volley_vec3 high) {
    return add_box((volley_vec3){(high.x - low.x) / 2, (high.y - low.y) / 2, (high.z - low.z) / 2},
                   OBJECT(.position = {(high.x + low.x) / 2, (high.y + low.y) / 2, (high.z + low.z) / 2}));
}
#define BLOCK(x0, y0, z0, x1, y1, z1) add_block((volley_vec3){x0, y0, z0}, (volley_vec3){x1, y1, z1})

static inline void start_afresh(void) {
    close_world();
    open_world();
}

static inline double distance_between(volley_vec3 a, volley_vec3 b) {
    return point_distance(point_of(a), point_of(b));
}

#endif

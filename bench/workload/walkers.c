#include "workload/walkers.h"

enum { STRIDE = 4, CLEARANCE = 16, MAX_TURNS = 8, STEP_HEIGHT = 18 };

volley_vec3 random_heading(generator *random, float pitch) {
    float yaw = random_between(random, 0, 360 * DEGREE);
    return (volley_vec3){cosf(yaw) * cosf(pitch), sinf(yaw) * cosf(pitch), sinf(pitch)};
}

static float random_eye_height(generator *random) {
    return EYE_HEIGHT + random_between(random, -4, 4);
}

volley_vec3 random_eye(const level *level, generator *random) {
    return level_point(level, random, random_eye_height(random) * level->unit);
}

walker random_walker(const level *level, generator *random, float height) {
    volley_vec3 at = level_point(level, random, height * level->unit);
    return (walker){at, random_heading(random, 0), height * level->unit};
}

walker random_person(const level *level, generator *random) {
    return random_walker(level, random, random_eye_height(random));
}

// The ground is looked for within a step of the feet, so that nobody is lifted on to a prop.
static void follow_ground(const level *level, walker *each) {
    volley_vec3 feet = {each->at.x, each->at.y, each->at.z - each->height}, step = {0, 0, STEP_HEIGHT * level->unit};
    volley_ray down = {vec3_plus(feet, step, 1), vec3_minus(feet, step), .filter.mask = level->mask};
    volley_hit ground = volley_trace_ray(level->view, &down);
    if (ground.outcome == VOLLEY_HIT)
        each->at.z = ground.point.z + each->height;
}

static bool can_go_on(const level *level, const walker *each) {
    volley_ray ahead = {each->at, vec3_plus(each->at, each->way, (STRIDE + CLEARANCE) * level->unit),
                        .filter.mask = level->mask};
    return volley_ray_is_clear(level->view, &ahead);
}

// Returns the share of a whole stride that it takes.
static float swerve(generator *random, walker *each) {
    const float yaw = atan2f(each->way.y, each->way.x) + random_between(random, -0.15f, 0.15f);
    each->way = (volley_vec3){cosf(yaw), sinf(yaw), 0};
    return random_between(random, 0.7f, 1);
}

void walk(const level *level, generator *random, walker *walkers, size_t count) {
    for (walker *each = walkers; each < walkers + count; each++) {
        const float pace = each->swerves ? swerve(random, each) : 1;
        int turns = 0;
        for (; turns < MAX_TURNS && !can_go_on(level, each); turns++)
            each->way = random_heading(random, 0);
        each->at = vec3_plus(each->at, each->way, turns < MAX_TURNS ? pace * STRIDE * level->unit : 0);
        if (level->has_terrain)
            follow_ground(level, each);
    }
}

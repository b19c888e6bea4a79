// Thousands of characters wander through a level: none gets stuck, goes through a wall, or jitters at rest.
//
//     walkers [LEVEL [COUNT]]
#include "level/level.h"
#include "model.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WALKING_TICKS = 240, SETTLING_TICKS = 150, RESTING_TICKS = 10, TICKS_A_WAY = 40 };

typedef struct tally {
    size_t inside, through, stuck, jittering, standing, stepped;
} tally;

static volley_move spawn(const level *level, generator *random, size_t number) {
    float unit = level->unit;
    volley_move who = {.skin = number % 4 < 3 ? unit / 8 : 0,
                       .filter.mask = level->mask,
                       .volume = number % 2 ? volley_box_volume(15 * unit, 15 * unit, 28 * unit)
                                            : volley_capsule_volume(15 * unit, 13 * unit),
                       .step_height = 18 * unit,
                       .snap_distance = 18 * unit};
    volley_sweep still = {.filter = who.filter, .volume = who.volume};
    do
        still.start = still.end = who.position = level_point(level, random, 36 * unit);
    while (volley_trace_sweep(level->view, &still).outcome != VOLLEY_CLEAR);
    return who;
}

// A stride is far less than a body is wide, so a ray between two centres meets something only if it went through that.
static void judge(const level *level, volley_move *who, const volley_move_result *moved, tally *counts) {
    volley_ray between = {who->position, moved->position, .filter = who->filter};
    counts->inside += moved->outcome > VOLLEY_HIT || (moved->flags & VOLLEY_MOVE_FREED);
    counts->stepped += (moved->flags & VOLLEY_MOVE_STEPPED) != 0;
    counts->through += !volley_ray_is_clear(level->view, &between) && fabsf(who->move.z) < 12 * level->unit;
    who->position = moved->position;
}

// It is stuck if a plain sweep can go some way that the mover cannot.
static bool is_stuck(const level *level, volley_move who) {
    for (int way = 0; way < 8; way++) {
        who.move = (volley_vec3){4 * level->unit * cosf((float)way * 0.785f),
                                 4 * level->unit * sinf((float)way * 0.785f), -level->unit / 4};
        volley_vec3 raised = {who.position.x, who.position.y, who.position.z + level->unit / 64};
        volley_sweep sweep = {
            raised, {raised.x + who.move.x, raised.y + who.move.y, raised.z}, 0, who.filter, who.volume, who.skin};
        volley_vec3 reached = volley_move_character(level->view, &who).position;
        if (volley_trace_sweep(level->view, &sweep).outcome == VOLLEY_CLEAR &&
            hypotf(reached.x - who.position.x, reached.y - who.position.y) < level->unit)
            return true;
    }
    return false;
}

static bool wander(const char *name, size_t count) {
    level level;
    level_open_with(&level, name, (level_options){.small = true});
    generator random = {1};
    tally counts = {0};
    for (size_t number = 0; number < count; number++) {
        volley_move who = spawn(&level, &random, number);
        volley_move_result moved = {0};
        float heading = 0, speed = 0;
        int standing_ticks = 0;
        bool jitters = false;
        for (int tick = 0; tick < WALKING_TICKS + SETTLING_TICKS + RESTING_TICKS; tick++) {
            if (tick % TICKS_A_WAY == 0) {
                heading = random_between(&random, 0, 6.2832f);
                speed = tick < WALKING_TICKS ? random_between(&random, 0.5f, 8) * level.unit : 0;
            }
            bool jumps = speed > 0 && (moved.flags & VOLLEY_MOVE_ON_GROUND) && random_below(&random, 100) == 0;
            who.move = (volley_vec3){speed * cosf(heading), speed * sinf(heading),
                                     jumps ? 4.5f * level.unit : moved.remaining.z - level.unit / 4};
            moved = volley_move_character(level.view, &who);
            jitters |= standing_ticks > 1 && (moved.position.x != who.position.x ||
                                              moved.position.y != who.position.y || moved.position.z != who.position.z);
            standing_ticks += speed == 0 && (moved.flags & VOLLEY_MOVE_ON_GROUND);
            judge(&level, &who, &moved, &counts);
            if (tick % TICKS_A_WAY == TICKS_A_WAY - 1 && (moved.flags & VOLLEY_MOVE_ON_GROUND))
                counts.stuck += is_stuck(&level, who);
        }
        // One that has not come to stand must be sliding down a slope, or have walked off the level.
        counts.stuck += !standing_ticks && volley_move_character(level.view, &who).position.z >= who.position.z;
        counts.jittering += jitters;
        counts.standing += standing_ticks > 0;
    }
    printf("%s: of %zu walkers, %zu come to stand and %zu jitter; %zu steps; %zu times inside, %zu through a wall, %zu "
           "stuck\n",
           level.name, count, counts.standing, counts.jittering, counts.stepped, counts.inside, counts.through,
           counts.stuck);
    level_close(&level);
    return !(counts.inside + counts.through + counts.stuck + counts.jittering) && counts.standing > count / 2;
}

int main(int argc, char **argv) {
    if (argc > 1)
        return !wander(argv[1], argc > 2 ? strtoul(argv[2], NULL, 10) : 2000);
    bool in_town = wander("town", 1000), in_country = wander("country", 1000);
    return !(in_town && in_country);
}

// A game for `volley-bench frames`: walkers on chunks of hilly ground, of which one is always coming or going.
#ifndef VOLLEY_BENCH_OPEN_WORLD_H
#define VOLLEY_BENCH_OPEN_WORLD_H

#include <volley/volley.h>

typedef struct open_world open_world;

// One thing that the game does in every frame.
typedef struct frame_part {
    const char *name;
    void (*play)(open_world *self);
} frame_part;

enum { FRAME_PARTS = 6 };
extern const frame_part frame_parts[FRAME_PARTS];

// The chunks make a square of `side` each way.
open_world *open_world_create(uint32_t side, uint32_t threads);
void open_world_destroy(open_world *self);

volley_world *open_world_world(const open_world *self);

// How many times a chunk has come in.
uint32_t open_world_arrivals(const open_world *self);

#endif

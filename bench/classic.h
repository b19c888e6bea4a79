// idClip's broad phase as The Dark Mod found it, and as it improved it step by step. Only the broad phase differs from
// Volley: each candidate goes to Volley's own narrow phase, one object at a time.
#ifndef VOLLEY_BENCH_CLASSIC_H
#define VOLLEY_BENCH_CLASSIC_H

#include <volley/volley.h>

typedef enum classic_stage {
    WHOLE_MOVE_BOX, // Everything in the box around the whole move is tested
    MOVING_BOUNDS,  // Only what the moving bounds cross
    EARLY_OUT,      // In order of entry time, until one enters after the best hit
    SHORTENED_MOVE, // And each gets the move only as far as the best hit
} classic_stage;

typedef struct classic classic;

typedef struct classic_counts {
    uint64_t candidates, narrow_tests;
} classic_counts;

// Links the objects into 4096 sectors over the level.
classic *classic_create(const volley_view *view, volley_object level, const volley_object *objects, uint32_t count);
void classic_destroy(classic *self);

// Returns the fraction, or a negative number if the way is clear. The volume must be a point or an unrotated box.
float classic_trace(classic *self, classic_stage stage, const volley_sweep *sweep, classic_counts *counts);

#endif

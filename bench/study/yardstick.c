// Stored results are compared by this work, so it must never change. It is like an engine's inner loop, slab tests of
// several walks side by side, so that a busy neighbour slows the two alike.
#include "study/yardstick.h"
#include "support/program.h"

#include <stdint.h>

enum { NODES = 32, ROWS = 8, BOXES = 16, WALKS = 8, STEPS = 1500, WARM_UPS = 3 };

static float greater(float a, float b) {
    return a > b ? a : b;
}
static float lesser(float a, float b) {
    return a < b ? a : b;
}

static uint32_t count_crossed(const float *node, float scale) {
    uint32_t count = 0;
    for (const float *box = node; box < node + BOXES; box++) {
        float enter = greater(greater(box[0] * scale - 5, box[16] * scale - 7), box[32] * scale - 9);
        float leave = lesser(lesser(box[48] * scale + 900, box[64] * scale + 700), box[80] * scale + 500);
        count += (uint32_t)((enter < leave) & (box[112] > 3));
    }
    return count;
}

void time_yardstick(double fastest[YARDSTICK_SAMPLES]) {
    float nodes[NODES][ROWS * BOXES];
    for (uint32_t i = 0; i < NODES * ROWS * BOXES; i++)
        nodes[i / (ROWS * BOXES)][i % (ROWS * BOXES)] = (float)(i * 2654435761u >> 20);
    volatile uint32_t walks[WALKS] = {1, 2, 3, 4, 5, 6, 7, 8}; // So that the work is not optimised away
    for (int sample = -WARM_UPS; sample < YARDSTICK_SAMPLES; sample++) {
        double began = seconds_now();
        for (uint32_t step = 0; step < STEPS * WALKS; step++) {
            uint32_t at = walks[step % WALKS];
            at += count_crossed(nodes[(at >> 8) % NODES], (float)(step / WALKS % 7 + 1));
            walks[step % WALKS] = at * 1664525u + 1013904223u;
        }
        double taken = 1e6 * (seconds_now() - began);
        if (sample >= 0 && (fastest[sample] == 0 || taken < fastest[sample]))
            fastest[sample] = taken;
    }
}

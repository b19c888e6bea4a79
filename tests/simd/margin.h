// Measures where a kernel starts to decide, in units of its error bound.
//
// A trial aims float inputs near the exact boundary, and works out in double how many bounds from it they are. It
// states the bound itself, and never reads the library's constant. A kernel with no rounding would decide exactly those
// beyond one bound, so how far it strays from 1 is its true error as a share of the bound. A halved bound strays by
// 0.5.
#ifndef VOLLEY_TESTS_MARGIN_H
#define VOLLEY_TESTS_MARGIN_H

#include "probes.h"
#include "support/random.h"

// One rounding.
#define U 0x1p-24

typedef struct margin {
    double nearest_decided, farthest_undecided;
} margin;

void observe(margin *self, double bounds_away, bool decided);
// For a kernel whose output shows how many bounds it allowed.
void observe_allowance(margin *self, double bounds);

// A trial may fill several margins, such as one for "no" and one for "definitely".
enum { MOST_MARGINS = 4 };
typedef void trial(const probes *isa, generator *random, margin *margins);

// Runs trials on each instruction set that the CPU has. Each margin must lie within `error` of 1 at both ends, which
// also fails if no trial came near the bound.
void expect_margins(trial *run, uint32_t margin_count, double error);

#endif

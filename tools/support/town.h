// A generated town: square blocks of houses with rooms, doors, windows and roofs, between streets with pillars.
#ifndef VOLLEY_SUPPORT_TOWN_H
#define VOLLEY_SUPPORT_TOWN_H

#include "support/soup.h"

VOLLEY_BEGIN_DECLARATIONS

enum { TOWN_BLOCK = 640, TOWN_STREET = 128 };

typedef triangle_soup town;

// It spans from the origin to `blocks * TOWN_BLOCK` along x and y. A street runs along the low sides of each block.
town build_town(uint32_t blocks, uint64_t seed);

VOLLEY_END_DECLARATIONS

#endif

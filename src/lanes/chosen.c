#include "lanes/four.h"

#ifdef FOUR_IS_NEON
#define WORD(lane) (0x03020100u + 0x04040404u * ((lane) ^ 4))
#else
#define WORD(lane) (lane)
#endif

// Each step adds a lower lane: the sets without it, and then those with it in front. Zeros fill the rest of a row.
#define SETS_0(...)                                                                                                    \
    {__VA_ARGS__}, {                                                                                                   \
        WORD(0u), __VA_ARGS__                                                                                          \
    }
#define SETS_1(...) SETS_0(__VA_ARGS__), SETS_0(WORD(1u), __VA_ARGS__)
#define SETS_2(...) SETS_1(__VA_ARGS__), SETS_1(WORD(2u), __VA_ARGS__)
#define SETS_3(...) SETS_2(__VA_ARGS__), SETS_2(WORD(3u), __VA_ARGS__)
#define SETS_4(...) SETS_3(__VA_ARGS__), SETS_3(WORD(4u), __VA_ARGS__)
#define SETS_5(...) SETS_4(__VA_ARGS__), SETS_4(WORD(5u), __VA_ARGS__)
#define SETS_6(...) SETS_5(__VA_ARGS__), SETS_5(WORD(6u), __VA_ARGS__)

// A set without the last lane has room for it after its own, where it does no harm.
_Alignas(CACHE_LINE) const lane_choice vl_chosen_lanes[256][8] = {SETS_6(WORD(7u)), SETS_6(WORD(7u))};

// The names that each game gives its contents bits.
#include "io/support/loader.h"
#include <strings.h>

static const char *const quake3_names[32] = {
    [0] = "solid",        [3] = "lava",        [4] = "slime",        [5] = "water",   [6] = "fog",
    [15] = "areaportal",  [16] = "playerclip", [17] = "monsterclip", [27] = "detail", [28] = "structural",
    [29] = "translucent", [30] = "trigger",    [31] = "nodrop"};

static const char *const id_tech_4_names[32] = {
    "solid", "opaque", "water",         "playerclip",     "monsterclip", "moveableclip", "ikclip",
    "blood", "body",   [10] = "corpse", [12] = "trigger", "aas_solid",   "aas_obstacle", "flashlight_trigger"};

// A scene with no level uses id Tech 4's names.
uint32_t vl_io_contents_bits(game game, const char *name, size_t length) {
    const char *const *names = game == GAME_QUAKE3 ? quake3_names : id_tech_4_names;
    for (uint32_t bit = 0; bit < 32; bit++)
        if (names[bit] && strlen(names[bit]) == length && strncasecmp(names[bit], name, length) == 0)
            return 1u << bit;
    return 0;
}

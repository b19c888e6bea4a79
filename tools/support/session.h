// The options that every command with a scene takes, and the scene once it is loaded.
#ifndef VOLLEY_SUPPORT_SESSION_H
#define VOLLEY_SUPPORT_SESSION_H

#include "support/captured.h"
#include "support/program.h"
#include "support/text.h"
#include <volley/io.h>

typedef struct session {
    const char *output, *threads_text, *isa_text, *mask_text;
    bool world_only, no_patches, wants_areas, y_up, builds_well;
    float height_scale, height_offset;
    uint32_t threads;
    volley_isa isa;
    volley_scene *scene;
    const volley_view *view;
    uint32_t mask;

    // A command that takes captures has no `scene` if it is given one.
    bool takes_captures;
    const char *frame_text, *request_text, *observer_text, *target_text, *point_text;
    capture_file capture;
    captured_trace *traces; // The frame's, or those that the options choose
    size_t trace_count;
} session;

// Whether the options name one trace of a capture. It is then the first, and the view is the one that it was asked of.
static inline bool session_names_trace(const session *self) {
    return self->request_text || (self->observer_text && self->target_text);
}

#define CAPTURE_HELP                                                                                                   \
    "SCENE may be a capture, FILE.vcap:\n"                                                                             \
    "  --frame N      Counts from 0. Default: the last\n"                                                              \
    "  --request N    One of the frame's requests, from 0\n"                                                           \
    "  --observer ID, --target ID, --point N\n"                                                                        \
    "                 Rays of its sight. Default point: the first that was seen, or else in view\n\n"

#define SESSION_HELP                                                                                                   \
    "  -o FILE        Write there, whole or not at all, and not to standard output\n"                                  \
    "  --threads N    Default: the cores that this process may use\n"                                                  \
    "  --isa NAME     scalar, sse2, avx2, avx512 or neon. Default: the best that this CPU has\n"                       \
    "  --world-only   Leave out a level's entity models\n"                                                             \
    "  --no-patches   Leave out a Quake 3 level's curved patches\n"                                                    \
    "  --up AXIS      y stands a mesh or scene file with y up upright. Default: z\n"                                   \
    "  --height-scale S, --height-offset O\n"                                                                          \
    "                 A heightmap's sample s stands at s * S + O. Default: 1 and 0\n"

#define MASK_HELP "  --mask BITS    The contents that count: a number, or names such as solid,playerclip. Default: 1\n"

// parse_arguments with the shared options added.
int session_parse(session *self, const command *command, int argc, char **argv, const option *own, int least, int most);
void session_load(session *self, const char *path);
void session_load_capture(session *self, const char *path, const volley_world_desc *world);
void session_close(session *self);

// Around all objects, or a unit box if there are none.
volley_bounds session_bounds(const session *self);

// A number, or contents names with commas, spaces, `+` or `|` between.
bool session_parse_mask(const session *self, const char *text, size_t length, uint32_t *mask);

// On the command line a mask of 0 finds nothing. In the library it is the default, which finds everything.
static inline volley_filter filter_for_mask(uint32_t mask) {
    return (volley_filter){.mask = mask, .flags = mask ? 0 : VOLLEY_ONLY_LISTED};
}

uint32_t session_scene_index(const session *self, volley_object object);

// The object's name, or else its index in the scene, as a CSV cell.
void session_write_object(const session *self, volley_object object, text *to);

void session_write_area(const session *self, volley_area area, text *to);

// The same for people, with any control character replaced.
enum { LABEL_BYTES = 256 };
const char *session_label(const session *self, volley_object object, char label[LABEL_BYTES]);

#endif

// Seeing what Volley does: the account of one trace, and lines to draw.
#ifndef VOLLEY_DEBUG_H
#define VOLLEY_DEBUG_H

#include <volley/areas.h>
#include <volley/batch.h>

VOLLEY_BEGIN_DECLARATIONS

typedef enum volley_verdict {
    VOLLEY_TESTED_MISSED = 1,            ///< Tested; nothing in it comes before the best hit so far
    VOLLEY_TESTED_BLOCKED = 2,           ///< Tested, and the best hit so far
    VOLLEY_PRUNED_BY_MASK = 3,           ///< None of its contents is in the mask, or it is disabled or not for traces
    VOLLEY_PRUNED_BY_FILTER = 4,         ///< The pass entity, the list or a flag leaves it out
    VOLLEY_PRUNED_BY_TIME = 5,           ///< Its bounds are entered after the best hit, or after the target
    VOLLEY_VERDICT_32_BITS = 0x7fffffff, ///< Not a value: it fixes the size
} volley_verdict;

/// An object whose bounds the moving bounds cross.
typedef struct volley_candidate {
    volley_object object;
    volley_bounds bounds;
    float entry_time, exit_time;
    volley_verdict verdict;
    float fraction;        ///< With VOLLEY_TESTED_BLOCKED
    uint32_t narrow_tests; ///< Of its primitives
} volley_candidate;

typedef struct volley_account {
    size_t size;     ///< Set by the caller
    uint32_t sector; ///< Of the start, among the default 4096
    volley_bounds sector_bounds;
    size_t candidate_count;       ///< The true count; 0 if no room was given for candidates
    uint64_t nodes, narrow_tests; ///< The cost of the trace on its own
    volley_hit hit;
} volley_account;

/// Traces a sweep, or a ray as the sweep of a point, and writes its first `capacity` candidates: the level's objects
/// and then the others, each by entry time. A tree visits them in nearly that order, and finds the same hit.
/// @param view A held view.
/// @param sweep The sweep.
/// @param sweep_size sizeof(volley_sweep).
/// @param account Is filled. The caller sets its size.
/// @param candidates Room for `capacity` of them. May be null if that is 0.
/// @param candidate_size sizeof(volley_candidate).
/// @param capacity The most to write.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any.
VOLLEY_API volley_status volley_explain(const volley_view *view, const volley_sweep *sweep, size_t sweep_size,
                                        volley_account *account, volley_candidate *candidates, size_t candidate_size,
                                        size_t capacity);

#define VOLLEY_DRAW_SHAPES 1u
#define VOLLEY_DRAW_NODES 2u ///< The boxes of the world's trees
#define VOLLEY_DRAW_SECTORS 4u
#define VOLLEY_DRAW_PORTALS 8u

typedef struct volley_line {
    volley_vec3 from, to;
    uint32_t kind;        ///< One VOLLEY_DRAW_ bit
    uint32_t detail;      ///< A shape's contents, a node's depth, or for a portal 1 if it is open
    volley_object object; ///< Of a shape
} volley_line;

typedef struct volley_draw_desc {
    size_t size;
    void (*line)(const volley_line *line, void *user);
    void *user;
    uint32_t kinds;              ///< VOLLEY_DRAW_ bits. Default: shapes
    uint32_t mask;               ///< Only shapes with these contents. Default: all
    const volley_bounds *within; ///< Optional: only shapes and nodes that reach into this
    const volley_areas *areas;   ///< For portals
} volley_draw_desc;

/// Calls `line` for each edge of what is asked for, on the calling thread and in the caller's float mode.
/// @param view A held view.
/// @param desc What to draw, and the callback.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any.
VOLLEY_API volley_status volley_draw(const volley_view *view, const volley_draw_desc *desc);

VOLLEY_END_DECLARATIONS

#endif

// Who may be told about whom: a test that never hides what might be seen.
#ifndef VOLLEY_SHAFT_H
#define VOLLEY_SHAFT_H

#include <volley/query.h>

VOLLEY_BEGIN_DECLARATIONS

/// Every line of sight from one box to another. Grow each box by how far its owner can move within the latency.
typedef struct volley_shaft {
    volley_bounds eye, target;
    /// Translucent objects and the target entity's own never hide anything. It cannot have a callback or
    /// VOLLEY_SKIP_INSIDE
    volley_filter filter;
} volley_shaft;

/// VOLLEY_HIT says that the target is certainly hidden: every ray of the shaft is blocked, unless it slips through a
/// crack that is narrower than the error bound. VOLLEY_CLEAR says that it is perhaps visible. Only flat surfaces hide:
/// brushes, hulls, boxes, and triangles that lie in one plane.
/// @param shafts `count` shafts.
/// @param count The number of requests.
/// @param outcomes Room for `count` bytes.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_any_shafts(const volley_shaft *shafts, size_t count, uint8_t *outcomes) {
    return volley_query_of(VOLLEY_QUERY_ANY_SHAFTS, count, shafts, sizeof *shafts, outcomes, sizeof *outcomes);
}

/// Tests one shaft, now.
/// @param view A held view.
/// @param shaft The shaft.
/// @return False if the target is perhaps visible, or the shaft is invalid.
/// @threads Any.
VOLLEY_INLINE bool volley_is_certainly_hidden(const volley_view *view, const volley_shaft *shaft) {
    uint8_t outcome = VOLLEY_INVALID;
    volley_query query = volley_any_shafts(shaft, 1, &outcome);
    (void)volley_run(view, &query);
    return outcome == VOLLEY_HIT;
}

VOLLEY_END_DECLARATIONS

#endif

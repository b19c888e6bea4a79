// AI sight: who sees whom, and what changed since the last call.
#ifndef VOLLEY_SIGHT_H
#define VOLLEY_SIGHT_H

#include <volley/areas.h>
#include <volley/batch.h>

VOLLEY_BEGIN_DECLARATIONS

/// The state of sight between calls: the pairs that see, and their occluder cache. One call runs on it at a time.
typedef struct volley_sight volley_sight;

#define VOLLEY_MAX_TARGET_POINTS 32

/// The observer is not traced in this call, and keeps what it saw of the targets and points that are still there.
#define VOLLEY_OBSERVER_SITS_OUT 1u

typedef struct volley_observer {
    uint32_t id;    ///< The caller's, unique among the observers, and the same from call to call
    uint32_t flags; ///< VOLLEY_OBSERVER_ bits
    volley_vec3 eye;
    volley_vec3 facing;  ///< Any length; needed only with a field of view
    float field_of_view; ///< The full angle of the cone, in radians. Default: all around
    float range;         ///< Default: no limit
    uint32_t mask;       ///< The contents that block its sight. Default: all bits
    uint32_t entity;     ///< Passed as in volley_filter. It never sees a target of the same entity
    uint32_t teams;      ///< It looks for targets whose team shares a bit with this. Default: all bits
    /// The full angle from below to above. With it, `field_of_view` is the angle from left to right. Default: a round
    /// cone
    float vertical_field_of_view;
    volley_vec3 up; ///< For that; of any length, and not along the facing. Default: +z
    /// A second, round cone for what is close by. A point in either is in view. Default: none, and all around
    float near_range, near_field_of_view;
    float urgency; ///< Under a budget, it looks 1 + this times as often. Default: 0
} volley_observer;

typedef struct volley_target {
    uint32_t id;     ///< The caller's, unique among the targets, and the same from call to call
    uint32_t entity; ///< The target entity of its rays, so that its own body does not hide it
    uint32_t team;   ///< Bits. Default: 1
    uint32_t point_count;
    const volley_vec3 *points; ///< In the world, such as head and feet; at most VOLLEY_MAX_TARGET_POINTS
} volley_target;

typedef struct volley_sighting {
    uint32_t observer, target; ///< Their ids
    uint32_t points;           ///< Bit i: point i is in range, in the cone, and blocked by no more than its own surface
} volley_sighting;

/// How well a target is seen.
typedef struct volley_grade {
    float share;         ///< Of its points
    float transmittance; ///< The mean over those
    float distance;      ///< To the nearest of them
    float angle;         ///< The least between the facing and one of them, in radians; 0 with no facing
    uint32_t age;        ///< How many calls ago this was found: 0, unless the budget ran out or the observer sat out
    uint32_t reserved[3];
} volley_grade;

/// The results have grades, and translucent objects dim sight as they do a transmittance ray, where they would block
/// it.
#define VOLLEY_SIGHT_GRADED 1u

/// The input of one call. An observer or target with a bad value sees nothing or is not seen, and is counted.
typedef struct volley_sight_frame {
    size_t size;
    const volley_observer *observers;
    size_t observer_count, observer_size;
    const volley_target *targets;
    size_t target_count, target_size;
    uint32_t filter_flags; ///< For every ray, as in volley_filter
    uint32_t reserved;
    const volley_areas *areas; ///< Optional: points are culled by these, as by volley_areas_cull
    uint32_t flags;            ///< VOLLEY_SIGHT_ bits
    float threshold;           ///< Of graded sight: a point whose transmittance is below this is not seen
    /// Microseconds for the whole call. Observers whose answers are oldest look first, and the rest keep their last
    /// answers. Each call traces some rays, and the results have grades. Default: no limit
    uint64_t budget;
} volley_sight_frame;

/// Describes one call of sight.
/// @param observers `observer_count` observers.
/// @param observer_count May be 0.
/// @param targets `target_count` targets.
/// @param target_count May be 0.
/// @return A frame with every option at its default. It points to the arrays.
/// @threads Any.
VOLLEY_INLINE volley_sight_frame volley_sight_frame_of(const volley_observer *observers, size_t observer_count,
                                                       const volley_target *targets, size_t target_count) {
    volley_sight_frame frame = {sizeof(volley_sight_frame),
                                observers,
                                observer_count,
                                sizeof *observers,
                                targets,
                                target_count,
                                sizeof *targets,
                                0,
                                0,
                                NULL,
                                0,
                                0,
                                0};
    return frame;
}

/// Lists ordered by observer id, then target id. They are valid until the next update or restore begins.
typedef struct volley_sight_results {
    size_t size; ///< Set by the caller
    const volley_sighting *seen;
    size_t seen_count;
    const volley_sighting *entered; ///< Seen now, and not before
    size_t entered_count;
    const volley_sighting *left; ///< Seen before, with those points, and not now; also if either one has gone
    size_t left_count;
    size_t invalid_count;       ///< Observers and targets with bad values
    const volley_grade *grades; ///< One for each of `seen`; null unless the call was graded or had a budget
    size_t deferred_count;      ///< About how many pairs the budget left with an old answer, or none; 0 only if none
    uint64_t oldest_age;        ///< The most calls that any of those has waited
} volley_sight_results;

/// Makes the state of sight, in which nobody sees anybody.
/// @param desc The options of a batch. May be null.
/// @param sight Gets it.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any.
VOLLEY_API volley_status volley_sight_create(const volley_batch_desc *desc, volley_sight **sight);

/// Frees the state of sight. No call may be in flight.
/// @param sight Null is ignored.
/// @threads The sight's one user.
VOLLEY_API void volley_sight_destroy(volley_sight *sight);

/// Finds who sees whom in a view.
/// @param sight The state of sight.
/// @param view A held view.
/// @param frame The observers and targets.
/// @return VOLLEY_ERROR_DUPLICATE if an id is used twice.
/// @threads The sight's one user.
VOLLEY_API volley_status volley_sight_update(volley_sight *sight, const volley_view *view,
                                             const volley_sight_frame *frame);

/// Begins volley_sight_update as a job for the host's workers. It holds the view; the frame's arrays must stay until
/// the job is done.
/// @param sight The state of sight.
/// @param view A held view.
/// @param frame The observers and targets.
/// @param desc Callbacks for the job. May be null.
/// @param job Gets the job.
/// @return VOLLEY_OK, or why it failed.
/// @threads The sight's one user.
VOLLEY_API volley_status volley_sight_begin(volley_sight *sight, const volley_view *view,
                                            const volley_sight_frame *frame, const volley_job_desc *desc,
                                            volley_job **job);

/// Reads the results of the last update.
/// @param sight The state of sight.
/// @param results Is filled. The caller sets its size.
/// @return VOLLEY_ERROR_BUSY while one is in flight.
/// @threads The sight's one user.
VOLLEY_API volley_status volley_sight_get_results(const volley_sight *sight, volley_sight_results *results);

/// Reads the counters of the last update.
/// @param sight The state of sight.
/// @param counters Is filled. The caller sets its size.
/// @return VOLLEY_ERROR_BUSY while one is in flight.
/// @threads The sight's one user.
VOLLEY_API volley_status volley_sight_get_counters(const volley_sight *sight, volley_counters *counters);

/// Replaces the state with pairs in any order. To save a game, store `seen`; to load it, give that back here.
/// @param sight The state of sight.
/// @param seen `count` pairs. May be null if that is 0.
/// @param count The number of pairs.
/// @return VOLLEY_ERROR_DUPLICATE if a pair comes twice.
/// @threads The sight's one user.
VOLLEY_API volley_status volley_sight_restore(volley_sight *sight, const volley_sighting *seen, size_t count);

/// The same with the grades that were saved beside `seen`, which then keep their values and ages.
/// @param sight The state of sight.
/// @param seen `count` pairs. May be null if that is 0.
/// @param grades One for each pair. If it is null, a pair that is kept is graded by where its two ends then are.
/// @param count The number of pairs.
/// @return VOLLEY_ERROR_DUPLICATE if a pair comes twice.
/// @threads The sight's one user.
VOLLEY_API volley_status volley_sight_restore_graded(volley_sight *sight, const volley_sighting *seen,
                                                     const volley_grade *grades, size_t count);

VOLLEY_END_DECLARATIONS

#endif

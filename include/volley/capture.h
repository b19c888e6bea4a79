// Captures: a record of a world's frames, with every query and its answers, that can be replayed anywhere.
//
// A frame is a commit and the queries that end before the next. A world that never changes commits all the same, to end
// its frames.
#ifndef VOLLEY_CAPTURE_H
#define VOLLEY_CAPTURE_H

#include <volley/sight.h>

VOLLEY_BEGIN_DECLARATIONS

/// A capture in progress.
typedef struct volley_capture volley_capture;

/// Appends `size` bytes to a file or the like, and returns whether it could. It must not call Volley.
typedef bool volley_writer(void *user, const void *bytes, size_t size);

/// Give either `write` or `kept_frames`.
typedef struct volley_capture_desc {
    size_t size; ///< sizeof(volley_capture_desc)
    /// Gets each frame as it ends, on the thread that finishes the next commit
    volley_writer *write;
    void *user; ///< For `write`
    /// The most that recorded queries may take in memory. Old frames go first, and then queries are left out and
    /// counted. Default: 256 MiB
    size_t max_bytes;
    /// Keeps only so many frames, for volley_capture_save. Each holds its view
    uint32_t kept_frames;
    uint32_t reserved;
} volley_capture_desc;

/// Starts to capture a world, from its latest commit on. While it is captured, queries allocate and take a brief lock.
/// @param world The world, which has at most one capture.
/// @param desc Where the frames go.
/// @param capture Gets the capture.
/// @return VOLLEY_ERROR_BUSY if the world is being captured already.
/// @threads No commit or query of the world may be running.
VOLLEY_API volley_status volley_capture_start(volley_world *world, const volley_capture_desc *desc,
                                              volley_capture **capture);

/// Writes the kept frames, the current one too, as a whole capture. The capture goes on.
/// @param capture One that has `kept_frames`.
/// @param write Gets the bytes.
/// @param user For `write`. May be null.
/// @return VOLLEY_ERROR_FILE if `write` failed.
/// @threads Any, beside queries but not beside a commit.
VOLLEY_API volley_status volley_capture_save(volley_capture *capture, volley_writer *write, void *user);

/// Ends a capture and frees it. If it has a `write`, that first gets the last frame. The world may have been destroyed.
/// @param capture Null is ignored.
/// @return The first failure in writing, after which nothing more was written.
/// @threads No commit or query of the world may be running.
VOLLEY_API volley_status volley_capture_stop(volley_capture *capture);

/// A capture that is being played again, in a world of its own.
typedef struct volley_replay volley_replay;

/// Opens a capture. One that was cut short or damaged plays up to its last whole frame.
/// @param bytes The capture, which must stay until the replay is destroyed. It needs no alignment.
/// @param size Of `bytes`.
/// @param desc The instruction set, workers and allocator to replay with. May be null.
/// @param replay Gets the replay.
/// @return VOLLEY_ERROR_CUT_SHORT if no frame is whole, and VOLLEY_ERROR_UNSUPPORTED if it was made by a program whose
/// pointers have another size.
/// @threads Any. A replay then has one user at a time.
VOLLEY_API volley_status volley_replay_create(const void *bytes, size_t size, const volley_world_desc *desc,
                                              volley_replay **replay);

/// Frees a replay.
/// @param replay Null is ignored.
/// @threads The replay's user.
VOLLEY_API void volley_replay_destroy(volley_replay *replay);

/// What a capture holds.
typedef struct volley_replay_info {
    size_t size;          ///< Set by the caller
    uint64_t frame_count; ///< Whole frames
    uint64_t lost_count;  ///< Calls that were left out for want of memory
    size_t unread_bytes;  ///< What follows the last whole frame
} volley_replay_info;

/// Describes a capture.
/// @param replay The replay.
/// @param info Is filled.
/// @return VOLLEY_OK, unless an argument is bad.
/// @threads The replay's user.
VOLLEY_API volley_status volley_replay_get_info(const volley_replay *replay, volley_replay_info *info);

/// What a step of a replay is. Later releases may add values.
typedef enum volley_step_kind {
    VOLLEY_STEP_END = 0,                   ///< There are no more
    VOLLEY_STEP_COMMIT = 1,                ///< A frame begins, and its edits have been committed
    VOLLEY_STEP_QUERY = 2,                 ///< A query, run singly or in a batch
    VOLLEY_STEP_SIGHT = 3,                 ///< An update of sight
    VOLLEY_STEP_KIND_32_BITS = 0x7fffffff, ///< Not a value: it fixes the size
} volley_step_kind;

/// One thing that the game did. What it points to is valid until the next step.
typedef struct volley_step {
    size_t size;           ///< Set by the caller
    volley_step_kind kind; ///< Says which of the fields below are set
    uint32_t reserved;
    uint64_t frame; ///< Counts from 0
    /// The commit's, or the one that was queried, which may be an earlier frame's. Null if that is older than the
    /// capture
    const volley_view *view;
    /// It has the captured answers. A request that this run did not answer says VOLLEY_NOT_REACHED, and a filter's
    /// callback refuses what the game's did
    const volley_query *query;
    const volley_sight_frame *sight; ///< Without its areas, which are not captured
    const volley_sighting *seen;     ///< The captured answers of sight
    size_t seen_count;               ///< Of `seen`
} volley_step;

/// Goes on to the next step. It applies a commit, but leaves a query or sight to volley_replay_run.
/// @param replay The replay.
/// @param step Is filled.
/// @return VOLLEY_ERROR_FORMAT if the capture is malformed. After a failure, the next step is the end.
/// @threads The replay's user.
VOLLEY_API volley_status volley_replay_next(volley_replay *replay, volley_step *step);

/// How a step's answers compare with the captured ones.
typedef struct volley_difference {
    size_t size;               ///< Set by the caller
    size_t count;              ///< The requests or pairs whose bits differ
    size_t request;            ///< The first of those in a query
    uint32_t observer, target; ///< The first of those in sight, by id
} volley_difference;

/// Runs the current step's query or sight again, and compares the answers. Other steps, and those with no view, do not
/// differ.
/// @param replay The replay.
/// @param difference Is filled.
/// @return VOLLEY_OK, also if answers differ.
/// @threads The replay's user.
VOLLEY_API volley_status volley_replay_run(volley_replay *replay, volley_difference *difference);

VOLLEY_END_DECLARATIONS

#endif

// The records of a capture. Each is cooked data, with its own checksum. docs/capture.md has the format.
#ifndef VOLLEY_CAPTURE_FORMAT_H
#define VOLLEY_CAPTURE_FORMAT_H

#include "core/cooked.h"
#include "query/run.h"
#include <volley/capture.h>

#define CAPTURE_MAGIC "VOLLEYCP"
#define SHAPE_MAGIC "VOLLEYSH"
#define COMMIT_MAGIC "VOLLEYCO"
#define QUERY_MAGIC "VOLLEYQU"
#define SIGHT_MAGIC "VOLLEYSI"
#define REFUSAL_MAGIC "VOLLEYNO"
#define FRAME_END_MAGIC "VOLLEYFE"
enum { CAPTURE_VERSION = 1, MAGIC_BYTES = 8 };

typedef struct capture_head {
    uint32_t version, pointer_bytes;
} capture_head;

typedef struct commit_head {
    uint64_t commit, object_count;
} commit_head;

// An index as a commit left it. Shapes count from 1 in the order of their records, and with 0 the index is unused.
typedef struct object_state {
    volley_object handle;
    uint32_t shape, key;
    uint64_t user;
    volley_vec3 position;
    volley_quat rotation;
    volley_vec3 scale, velocity;
    uint32_t contents, flags, entity, owner;
    float density, opacity;
    uint32_t reserved;
} object_state;

typedef struct query_head {
    uint64_t commit;
    uint32_t kind, in_batch, count, capacity, request_size, result_size, item_size, reserved;
} query_head;

// The bits of a query of raycasts that say which arrays it has, besides its origins.
enum { HAS_ENDS = 1, HAS_RANGES = 2, HAS_KEYS = 4 };

typedef struct sight_head {
    uint64_t commit, seen_count;
    uint32_t observer_count, observer_size, target_count, target_size, filter_flags, flags;
    float threshold;
    uint8_t has_grades;
    uint8_t is_partial; // Areas or a budget may have kept pairs from being seen
    uint16_t reserved;
} sight_head;

static_assert(sizeof(object_state) == 104 && sizeof(query_head) == 40 && sizeof(sight_head) == 48,
              "The format fixes these");

// Where a request has its pointers, and whether its result counts its items.
typedef struct request_layout {
    uint16_t filter, shape; // Offsets. `shape` is 0 if it has none
    bool has_list;
} request_layout;

// Null for a kind that this release lacks.
const request_layout *vl_layout_of(uint32_t kind);

// How many of a request's items were written.
size_t vl_item_count(const volley_query *query, size_t index);

// What tells one callback of the game's from another.
uint64_t vl_callback_id(const volley_callback *callback);

// A hash of all that a callback's answer is taken to depend on. A replay refuses what has a captured one, and accepts
// the rest. That gives the game's answers even where it asks about other primitives, since those cannot have been the
// result.
uint64_t vl_refusal_key(uint64_t callback_id, uint64_t commit, const volley_encounter *met);

#endif

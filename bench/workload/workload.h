// The requests of each workload, made from a seed and a level before anything is timed. Every engine gets the same
// ones.
#ifndef VOLLEY_BENCH_WORKLOAD_WORKLOAD_H
#define VOLLEY_BENCH_WORKLOAD_WORKLOAD_H

#include "level/forms.h"

VOLLEY_BEGIN_DECLARATIONS

typedef enum job_kind { ANY_RAYS, CLOSEST_RAYS, SWEEPS, NEIGHBOURS, MOVES, REPLAY } job_kind;

typedef enum pattern {
    PATTERN_SIGHT,
    PATTERN_RANDOM,
    PATTERN_LONG,
    PATTERN_SHORT,
    PATTERN_POINTS,
    PATTERN_BULLETS,
    PATTERN_LIDAR,
    PATTERN_WALK,
    PATTERN_CAPTURED // The level is a capture, which decides the requests and frames. It may have none of the kind
} pattern;

// All but TRAIT_COLD are for sight.
enum {
    TRAIT_BODIES = 1,   // People block sight. A ray passes its observer's body, and ends at its target's
    TRAIT_FILTERED = 2, // The level has an entity, and each ray has a pass entity and a list of objects to ignore
    TRAIT_COLD = 4,     // The processor's caches are filled with other data before each frame
    TRAIT_UPDATE = 8,   // The engine finds the pairs in range and in view itself, and lists what changed
    TRAIT_SWERVING =
        16, // People turn and change pace a little. Studies keep to straight walks, as their stored rows do
};

typedef struct workload_spec {
    const char *name;
    job_kind job;
    enum pattern pattern;
    uint32_t request_count, frame_count;
    uint32_t steps_per_frame; // Of walking, between the frames that are traced
    uint32_t box_count;
    volley_vec3 half_extents; // Of a swept shape, which is also grown by the radius
    float radius;             // Or of a search for neighbours
    float move_length;
    const char *own_level; // The generated level that `compare` runs it in. Default: each level that is given
    level_form form;
    uint32_t traits;    // TRAIT_ bits
    uint32_t call_size; // The most requests in a call. Default: all of a frame's
} workload_spec;

// Ends with a null name.
extern const workload_spec workload_specs[];

// Null if there is none of that name.
const workload_spec *find_workload(const char *name);

typedef struct segment {
    volley_vec3 start, end;
} segment;

typedef struct person {
    volley_vec3 eye, facing;
} person;

// Indices of people.
typedef struct sight_pair {
    uint32_t observer, target;
} sight_pair;

// The full angle of an observer's view cone, with TRAIT_UPDATE.
#define FIELD_OF_VIEW (120 * DEGREE)

// A character's, in Quake's units and frames.
#define WALK_STEP_HEIGHT 18.0f
#define WALK_GRAVITY 0.25f
#define WALK_SKIN 0.125f

enum { IGNORED_COUNT = 4 };

// In sight, request i is the same pair in every frame.
typedef struct workload {
    workload_spec spec;        // With its lengths in the level's units
    const struct level *level; // In the workload's form
    struct level *reformed;    // The same, if the workload made it
    uint32_t answer_count;     // A frame's: one for each request, or with TRAIT_UPDATE for each observer and target
    segment *segments;         // Frame by frame. Null with TRAIT_UPDATE

    uint32_t observer_count, person_count; // In sight. The observers come first, and the others are targets
    person *people;                        // Frame by frame
    sight_pair *pairs;                     // One for each answer

    uint32_t object_count; // The spec's boxes, and then with TRAIT_BODIES a body for each person
    volley_vec3 *sizes;    // Half extents; for a capsule, those of the box around it
    pose *poses;           // Frame by frame, or once if the objects stand still

    volley_vec3 ignored[IGNORED_COUNT]; // With TRAIT_FILTERED, the centres of boxes that every ray ignores
} workload;

void workload_create(workload *self, const workload_spec *spec, const level *level, uint64_t seed);
void workload_destroy(workload *self);

// The move of a walker from the start of a segment towards its end.
volley_move walker_move(const workload *self, segment wanted);

// The number of requests and poses that a workload holds for all of its frames.
uint64_t workload_stored_items(const workload_spec *spec);

static inline bool has_trait(const workload *self, uint32_t traits) {
    return self->spec.traits & traits;
}
static inline bool objects_move(const workload *self) {
    return self->object_count && self->spec.job != NEIGHBOURS;
}
static inline uint32_t body_of(const workload *self, uint32_t person_index) {
    return self->spec.box_count + person_index;
}
// Two bodies in three are upright capsules. The other objects are boxes.
static inline bool is_capsule(const workload *self, uint32_t object) {
    return object >= self->spec.box_count && (object - self->spec.box_count) % 3;
}
static inline const segment *frame_segments(const workload *self, uint32_t frame) {
    return self->segments + (size_t)frame * self->spec.request_count;
}
static inline const person *frame_people(const workload *self, uint32_t frame) {
    return self->people + (size_t)frame * self->person_count;
}
static inline const pose *frame_poses(const workload *self, uint32_t frame) {
    return self->poses + (objects_move(self) ? (size_t)frame * self->object_count : 0);
}

// The segment that an answer is about.
static inline segment answer_segment(const workload *self, uint32_t frame, uint32_t index) {
    if (self->segments)
        return frame_segments(self, frame)[index];
    const person *people = frame_people(self, frame);
    segment between = {people[self->pairs[index].observer].eye, people[self->pairs[index].target].eye};
    return between;
}

VOLLEY_END_DECLARATIONS

#endif

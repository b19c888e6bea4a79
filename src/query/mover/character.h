// What the parts of the character mover share. move.c has the order in which they come.
#ifndef VOLLEY_QUERY_MOVER_CHARACTER_H
#define VOLLEY_QUERY_MOVER_CHARACTER_H

#include "query/position.h"

enum { MAX_BUMPS = 8, MAX_PLANES = 3 * MAX_BUMPS, MAX_NEIGHBOURS = 12 };

// A plane faces up if its normal rises by more than this. The rest are walls or ceilings.
#define LEAST_RISE 0x1p-10

// A plane halfway to another character, which both keep to.
typedef struct neighbour {
    vec normal; // Towards this character
    double gap;
    volley_touch touch;
} neighbour;

typedef struct character {
    search search;
    convex body;
    vec up;
    double least_cosine, step_height;
    double resolution;  // Distances below this are lost in the rounding of its position
    double bottom, top; // How far its body reaches along `up`, from its position

    // What its sweeps pass through.
    const hot_data *ridden; // Or null
    bool is_carried;        // By that, just now
    bool is_probing;        // Only the place counts, and not the characters in it
    bool forgives_cuts;     // No one-sided triangle that it cuts holds it
    bool jumps;

    uint32_t crowd_mask, neighbour_count;
    vec crowd_origin; // Where it was when the gaps were as the neighbours have them
    neighbour neighbours[MAX_NEIGHBOURS];
} character;

typedef struct character_trace {
    trace trace;
    const character *of;
} character_trace;

typedef struct planes {
    vec normals[MAX_PLANES];
    uint32_t count;
} planes;

// One way that a move might go.
typedef struct path {
    vec position;
    uint32_t flags; // VOLLEY_MOVE_ bits
    volley_touch ground;
    vec first_rest; // Where something first held it up on its way down, and what that was
    volley_touch first_below;
    planes walls; // All but ground
    volley_touch touches[VOLLEY_MAX_TOUCHES];
    uint32_t touch_count;
} path;

typedef struct bump {
    volley_outcome outcome;
    double time; // The share of the move that it has made
    vec normal;
    volley_touch touch;
} bump;

static inline void begin_path(path *self, vec position) {
    self->position = position;
    self->flags = self->walls.count = self->touch_count = 0;
}

static inline void add_plane(planes *list, vec normal) {
    if (list->count < MAX_PLANES)
        list->normals[list->count++] = normal;
}

static inline void add_touch(path *self, const volley_touch *touch) {
    for (const volley_touch *each = self->touches; each < self->touches + self->touch_count; each++)
        if (each->object.index == touch->object.index && each->primitive == touch->primitive)
            return;
    if (self->touch_count < VOLLEY_MAX_TOUCHES)
        self->touches[self->touch_count++] = *touch;
}

static inline volley_touch touch_of(const primitive_ref *ref, vec point, vec normal, double push) {
    return (volley_touch){narrow(point),
                          narrow(normal),
                          (float)push + 0.0f,
                          primitive_object(ref),
                          ref->primitive.id,
                          primitive_contents(ref),
                          material_at(ref, point, normal)};
}

static inline double height_of(const character *self, vec v) {
    return dot(v, self->up);
}

static inline vec level_part(const character *self, vec v) {
    return add_scaled(v, self->up, -height_of(self, v));
}

// The level direction in which a plane faces.
static inline vec facing(const character *self, vec normal) {
    return normalized(level_part(self, normal));
}

static inline bool is_walkable(const character *self, vec normal) {
    return height_of(self, normal) >= self->least_cosine;
}

static inline bool is_of_crowd(const character *self, const volley_touch *touch) {
    return hot_at(self->search.state, touch->object.index)->contents & self->crowd_mask;
}

// How far below it ground may be, and still be what it stands on.
static inline double ground_reach(const character *self) {
    return self->search.growth + 4 * self->resolution;
}

// A sweep that sinks in by less than its tolerance counts as a graze, so one that feels for a surface goes this much
// farther, and what it finds there is then set aside.
static inline double feeler_length(const character *self) {
    return self->body.inradius / 2;
}

// bump.c. Takes `*position` as far as one sweep gets.
bump vl_bump(character *self, vec *position, vec move);

// The first surface along a ray, if there is one.
bool vl_feel(const character *self, vec start, vec move, volley_touch *found);

// Whether the character goes through a primitive that the search has come upon. The context is the character.
bool vl_passes_through(const void *context, const search *search, const transform *transform, const primitive_ref *ref);

// Whether it is a one-sided triangle that is ground from the front.
bool vl_is_platform(const character *self, const primitive_ref *ref, const convex *target);

// slide.c. Those that return a bool return false if the character starts inside something.

// The nearest move that goes into none of the planes.
vec vl_clipped(const planes *list, vec move);

// Goes sideways or up, along whatever it meets. The second also takes steps.
bool vl_slide(character *self, path *way, vec wanted);
bool vl_walk(character *self, path *way, vec wanted);

// Slides its start elsewhere, through other characters.
void vl_drift(character *self, path *start, vec move);

// Falls, sliding off what is too steep, until it finds ground. The second is for ground within the distance below.
bool vl_go_down(character *self, path *way, double distance);
bool vl_look_down(character *self, path *way, double distance);

// steps.c. Whether a contact from above is ground, and what it then stands on.
bool vl_stands_on(character *self, vec position, const bump *contact, volley_touch *ground);

// Whether it stands at a position. `foot` gets the height from which a step counts.
bool vl_stands_at(character *self, vec position, double *foot);

// Whether a contact that is not too steep is the edge of a ledge above the step height.
bool vl_is_high_ledge(const character *self, vec position, const bump *contact);

// Takes the way on from a wall that is a step, and returns the share of the level move that this has used. 0 if it is
// no step.
double vl_step_up(character *self, path *way, vec from, const bump *wall, vec move);

// crowd.c. The first finds the neighbours that a move could reach, and takes the start a little away from those that it
// overlaps. The second returns the first of them that a move from `position` meets, and shortens `*share` to that.
void vl_join_crowd(character *self, path *start, vec move);
const neighbour *vl_first_neighbour(const character *self, vec position, vec move, double *share);

// freeing.c. VOLLEY_HIT if it has freed the start, and VOLLEY_INSIDE if it is crushed. VOLLEY_CLEAR if only one-sided
// triangles hold it, which it may fall through.
volley_outcome vl_free_character(character *self, path *start);

// ride.c. The first moves it along with what it stood on, and writes the result's `carried` and `turn`.
bool vl_ride_is_valid(const volley_ride *ride);
void vl_carry(character *self, path *start, const volley_ride *ride, volley_move_result *moved);
volley_ride vl_ride_on(const snapshot *state, volley_object ground);

#endif

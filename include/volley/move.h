// The character mover, also called a character controller: it slides, climbs steps and keeps to the ground.
#ifndef VOLLEY_MOVE_H
#define VOLLEY_MOVE_H

#include <volley/query.h>

VOLLEY_BEGIN_DECLARATIONS

/// What a character stood on, and where that was. All zeros is nothing.
typedef struct volley_ride {
    volley_object object;
    volley_vec3 position;
    volley_quat rotation;
} volley_ride;

/// One character's move for one tick. The mover keeps no state, so a client that has the same objects gets the server's
/// bits.
typedef struct volley_move {
    volley_vec3 position;
    /// The velocity times the tick, with gravity. One that goes up is a jump: it neither steps nor snaps
    volley_vec3 move;
    volley_vec3 offset;   ///< Where the volume's centre is from `position`, along the volume's own axes
    float skin;           ///< The gap that it keeps to everything
    volley_filter filter; ///< Pass the character's own entity. The target entity is not used
    volley_volume volume; ///< Any but a bare point
    volley_vec3 up;       ///< Of any length. Default: +z
    float step_height;    ///< The highest ledge that it walks on to. Default: none
    float max_slope;      ///< The steepest ground, in radians up to a right angle. Default: 45 degrees
    float snap_distance;  ///< How far down it follows the ground, if it set out on it. Default: not at all
    /// The last result's, to be carried by whatever that object has moved and turned since. Default: it is not carried
    volley_ride ride;
    /// Objects with any of these contents are the bodies of characters who move in the same tick. Default: none are
    uint32_t crowd_mask;
} volley_move;

/// Something that a move ran into.
typedef struct volley_touch {
    volley_vec3 point;  ///< On the surface of the object
    volley_vec3 normal; ///< Unit length, facing the character
    float push;         ///< How far the character would have gone on, against the normal
    volley_object object;
    uint32_t primitive, contents, material; ///< As in volley_hit
} volley_touch;

/// It ends on ground that it can stand on, or wedged between steeper slopes.
#define VOLLEY_MOVE_ON_GROUND 1u
/// It ends on a slope that is too steep, down which it slides. The ground's fields then describe that slope.
#define VOLLEY_MOVE_TOO_STEEP 2u
/// It climbed a step.
#define VOLLEY_MOVE_STEPPED 4u
/// It started in something, such as a door that had moved into it, and was first freed.
#define VOLLEY_MOVE_FREED 8u

typedef struct volley_move_result {
    /// VOLLEY_HIT if it touched anything, the ground included. VOLLEY_INSIDE if it is crushed: its first touch is then
    /// what is deepest in it, and its second what that presses it against. It stays where it is, as with
    /// VOLLEY_INVALID.
    uint32_t outcome;
    uint32_t touch_count; ///< The true count, which is at most VOLLEY_MAX_TOUCHES
    uint32_t flags;       ///< VOLLEY_MOVE_ bits
    volley_vec3 position; ///< A valid start
    /// The wanted move, less what walls, ceilings and the ground stopped. Over the tick, it is the velocity to keep
    volley_vec3 remaining;
    /// What it stands on; all zeros in the air. On an edge or a riser, the normal is that of the top
    volley_vec3 ground_point, ground_normal;
    volley_object ground;
    uint32_t ground_primitive, ground_contents, ground_material;
    volley_ride ride;    ///< For the next move
    volley_vec3 carried; ///< How far its ride has taken it. Over the tick, it is the velocity to add to a jump
    volley_quat turn;    ///< How its ride has turned, for the way that it faces
} volley_move_result;

#define VOLLEY_MAX_TOUCHES 16

/// Moves each character. Those in each other's `crowd_mask` share the room between them.
/// @param moves `count` moves.
/// @param count The number of requests.
/// @param results Room for `count` results.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_moves(const volley_move *moves, size_t count, volley_move_result *results) {
    return volley_query_of(VOLLEY_QUERY_MOVES, count, moves, sizeof *moves, results, sizeof *results);
}

/// Makes a query of moves also list what each touched, in order and once for each primitive. Move i has its touches
/// from `touches[i * capacity]` on.
/// @param query From volley_moves.
/// @param touches Room for `capacity` touches for each move.
/// @param capacity The most items to write for each request. May be 0.
/// @return A query for volley_run or a batch. It points to the arrays, which must stay until it is answered.
/// @threads Any.
VOLLEY_INLINE volley_query volley_with_touches(volley_query query, volley_touch *touches, size_t capacity) {
    return volley_query_with_items(query, touches, sizeof *touches, capacity);
}

/// Moves one character, now.
/// @param view A held view.
/// @param move The move.
/// @return Where it ends. A null argument gives VOLLEY_INVALID.
/// @threads Any.
VOLLEY_INLINE volley_move_result volley_move_character(const volley_view *view, const volley_move *move) {
    const volley_vec3 zero = {0, 0, 0};
    volley_move_result result = {VOLLEY_INVALID, 0,           0, zero, zero, zero,
                                 zero,           {0, 0},      0, 0,    0,    {{0, 0}, zero, {0, 0, 0, 0}},
                                 zero,           {0, 0, 0, 1}};
    volley_query query = volley_moves(move, 1, &result);
    (void)volley_run(view, &query);
    return result;
}

/// Says whether a character fits where it is, such as with a taller volume before it stands up.
/// @param view A held view.
/// @param move Its position, offset, volume and filter count.
/// @return False if it would be in something, or if the move is invalid.
/// @threads Any.
VOLLEY_INLINE bool volley_has_room(const volley_view *view, const volley_move *move) {
    volley_move still = *move;
    still.move.x = still.move.y = still.move.z = still.step_height = still.snap_distance = 0;
    still.ride.object.generation = still.crowd_mask = 0;
    const volley_move_result moved = volley_move_character(view, &still);
    return (moved.outcome == VOLLEY_CLEAR || moved.outcome == VOLLEY_HIT) && !(moved.flags & VOLLEY_MOVE_FREED);
}

VOLLEY_END_DECLARATIONS

#endif

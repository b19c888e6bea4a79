// Riding a platform: the character goes where the platform has taken the point under its feet.
#include "query/mover/character.h"

bool vl_ride_is_valid(const volley_ride *ride) {
    return point_in_range(ride->position) && !check_rotation(ride->rotation);
}

volley_ride vl_ride_on(const snapshot *state, volley_object ground) {
    const hot_data *object = hot_at(state, ground.index);
    return (volley_ride){ground, object->position, object->rotation};
}

// The rotation that takes one to the other, of unit length.
static volley_quat turn_between(volley_quat from, volley_quat to) {
    const vec a = {to.x, to.y, to.z}, b = {-from.x, -from.y, -from.z};
    const double a_w = is_unrotated(to) ? 1 : to.w, b_w = is_unrotated(from) ? 1 : from.w;
    const vec axis = add(add_scaled(scaled(b, a_w), a, b_w), cross(a, b));
    const double w = a_w * b_w - dot(a, b), factor = copysign(1, w) / sqrt(dot(axis, axis) + w * w);
    const volley_vec3 made = narrow(scaled(axis, factor));
    return (volley_quat){made.x, made.y, made.z, (float)(w * factor)};
}

void vl_carry(character *self, path *start, const volley_ride *ride, volley_move_result *moved) {
    const hot_data *carrier = self->ridden;
    if (!carrier)
        return;
    const volley_quat from = ride->rotation, to = carrier->rotation;
    vec move = sub(widen(carrier->position), widen(ride->position));
    if (from.x != to.x || from.y != to.y || from.z != to.z || from.w != to.w) {
        const matrix before = rotation_matrix(from), after = rotation_matrix(to);
        const vec feet = add_scaled(level_part(self, add(start->position, self->search.offset)), self->up,
                                    height_of(self, start->position) + self->bottom),
                  arm = sub(feet, widen(ride->position));
        move = add(move, sub(times(&after, transposed_times(&before, arm)), arm));
        moved->turn = turn_between(from, to);
    }
    if (is_zero(move))
        return;
    const vec position = start->position;
    self->is_carried = true;
    vl_drift(self, start, move); // Those who ride along are still where they were
    self->is_carried = false;
    moved->carried = narrow(sub(start->position, position));
}

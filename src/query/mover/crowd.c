// Characters who move in the same tick. Each sees the others where the last commit left them, so each takes only half
// of the gap between two. They then cannot overlap, in whatever order they move.
#include "narrowphase/contact.h"
#include "query/mover/character.h"

typedef struct neighbour_search {
    search search;
    character *of;
} neighbour_search;

static bool is_nearer(const neighbour *a, const neighbour *b) {
    return a->gap != b->gap                                 ? a->gap < b->gap
           : a->touch.object.index != b->touch.object.index ? a->touch.object.index < b->touch.object.index
                                                            : a->touch.primitive < b->touch.primitive;
}

// Two who overlap part along the line between them. At one spot, their entities say who goes which way.
static vec parting(const character *self, const convex *other, uint32_t entity) {
    const vec apart = level_part(self, sub(centre_of(&self->body), centre_of(other)));
    if (length(apart) > self->resolution)
        return apart;
    const vec aside = level_part(self, unit_axis(fabs(self->up.x) > 0.5));
    return self->search.filter.given->pass_entity < entity ? negated(aside) : aside;
}

static void visit_neighbour(search *search, const transform *transform, const primitive_ref *ref) {
    character *self = ((neighbour_search *)search)->of;
    convex other;
    gap at;
    if (ref->primitive.is_triangle || !(ref->object->contents & self->crowd_mask))
        return;
    primitive_convex(transform, ref, &other);
    if (!vl_is_within(&self->body, &other, search->growth, &at))
        return;
    const vec normal =
        at.distance < -self->resolution ? normalized(parting(self, &other, ref->object->entity)) : at.normal;
    const neighbour found = {
        normal, at.distance,
        touch_of(ref, vl_contact_point(&self->body, (vec){0, 0, 0}, &other, at.normal), normal, 0)};
    uint32_t place = self->neighbour_count;
    for (; place > 0 && is_nearer(&found, &self->neighbours[place - 1]); place--)
        if (place < MAX_NEIGHBOURS)
            self->neighbours[place] = self->neighbours[place - 1];
    if (place < MAX_NEIGHBOURS)
        self->neighbours[place] = found;
    self->neighbour_count += self->neighbour_count < MAX_NEIGHBOURS;
}

void vl_join_crowd(character *self, path *start, vec move) {
    neighbour_search near = {search_like(&self->search, visit_neighbour, (vec){0, 0, 0}), self};
    const double most_push = self->body.inradius / 2;
    near.search.growth += 2 * length(move) + self->resolution;
    vl_search_world(&near.search);
    vec push = {0, 0, 0};
    for (const neighbour *each = self->neighbours; each < self->neighbours + self->neighbour_count; each++)
        if (each->gap < -self->resolution)
            push = add_scaled(push, each->normal, -each->gap / 2);
    // The push may take it into a third, or one between two others could never get out.
    vl_drift(self, start, length(push) > most_push ? scaled(push, most_push / length(push)) : push);
}

const neighbour *vl_first_neighbour(const character *self, vec position, vec move, double *share) {
    const vec moved = sub(position, self->crowd_origin);
    const neighbour *first = NULL;
    for (const neighbour *each = self->neighbours; each < self->neighbours + self->neighbour_count; each++) {
        // The last of a gap is left, or one who waits would be crept up to for ever.
        const double half = (each->gap - self->search.growth - self->resolution) / 2,
                     room = max_d((half > self->resolution ? half : 0) + dot(each->normal, moved), 0),
                     speed = -dot(each->normal, move);
        if (speed > 0x1p-24 * magnitude(move) && room < speed * *share) {
            *share = room / speed;
            first = each;
        }
    }
    return first;
}

// All contacts within a margin, all around or along a direction.
#include "narrowphase/contact.h"
#include "query/lists.h"
#include "query/position.h"

// A directed test looks this many tolerances past the margin, so that what it just touches there still blocks it.
enum { OVERSHOOT = 16 };

typedef struct contact_search {
    search search;
    sorted_list list;
    vec direction; // Unit length, or zero
    double skin, margin;
    size_t count;
    bool inside;
} contact_search;

static bool contact_comes_before(const snapshot *state, const void *item, const void *other) {
    const volley_contact *a = item, *b = other;
    return a->distance != b->distance ? a->distance < b->distance
                                      : wins_tie(state, a->object.index, a->primitive, b->object.index, b->primitive);
}

// Finds the gap, less the skin, and where the mover is when it touches.
static bool find_contact(contact_search *self, const convex *target, gap *found, impact *impact, vec *shift) {
    const convex *mover = self->search.mover;
    tolerance tolerance = tolerance_of(mover, target);
    bool directed = !is_zero(self->direction);
    if (directed && !self->search.buried) {
        double reach = self->margin + OVERSHOOT * tolerance.graze;
        test_result result = vl_sweep(mover, scaled(self->direction, reach), self->skin, target, 1, impact);
        if (result == MISSES || (result == MEETS && impact->time * reach > self->margin + tolerance.noise))
            return false;
        if (result == MEETS && impact->time > 0) {
            *shift = scaled(self->direction, impact->time * reach);
            *found = (gap){-dot(*shift, impact->normal), impact->normal};
            return true;
        }
    }
    impact->has_point = false;
    *found = gap_to(&self->search, target);
    self->inside |= found->distance < tolerance.inside;
    found->distance -= self->skin;
    return directed || found->distance <= self->margin + tolerance.noise;
}

static void visit_for_contacts(search *search, const transform *transform, const primitive_ref *ref) {
    contact_search *self = (contact_search *)search;
    convex target;
    gap found;
    impact impact = {.has_point = false};
    vec shift = {0, 0, 0};
    if (!facing_convex(search, transform, ref, &target))
        return;
    if ((search_flags(search) & VOLLEY_SKIP_INSIDE) &&
        gap_to(search, &target).distance < tolerance_of(search->mover, &target).inside)
        return;
    if (!find_contact(self, &target, &found, &impact, &shift))
        return;
    self->count++;
    volley_contact contact = {.distance = (float)found.distance + 0.0f,
                              .normal = narrow(found.normal),
                              .object = primitive_object(ref),
                              .primitive = ref->primitive.id};
    size_t place = vl_sorted_place(&self->list, &contact);
    if (place >= self->list.capacity)
        return;
    vec point = impact.has_point ? impact.point : vl_contact_point(search->mover, shift, &target, found.normal);
    contact.point = narrow(point);
    contact.face_normal = narrow(vl_face_normal(&target, point, found.normal));
    contact.contents = primitive_contents(ref);
    contact.material = material_at(ref, point, found.normal);
    contact.feature = vl_feature_towards(&target, found.normal);
    contact.mover_feature = vl_feature_towards(search->mover, negated(found.normal));
    vl_sorted_insert(&self->list, place, &contact, sizeof contact);
}

void vl_find_contacts(run *run, const void *request, void *result, void *items, size_t capacity) {
    const volley_position *position = request;
    contact_search self = {.list = {run->state, contact_comes_before, items, run->item_size, capacity, 0},
                           .skin = position->skin,
                           .margin = position->margin};
    convex mover;
    if (!begin_position(run, position, visit_for_contacts, &self.search, &mover)) {
        *(volley_list *)result = (volley_list){VOLLEY_INVALID, 0};
        return;
    }
    if (is_zero(widen(position->direction))) {
        self.search.growth += self.margin;
    } else {
        self.direction = normalized(widen(position->direction));
        self.search.move = scaled(self.direction, self.margin);
    }
    vl_search_world(&self.search);
    *(volley_list *)result = self.inside ? (volley_list){VOLLEY_INSIDE, (uint32_t)self.count} : list_result(self.count);
}

// Asks a filter's callback about what a request has come upon.
#include "narrowphase/contact.h"
#include "narrowphase/ray.h"
#include "traverse/search.h"
#include "world/world.h"

static volley_encounter encounter_with(const search *self, const hot_data *object, uint32_t index) {
    const cold_data *cold = cold_at(self->state, index);
    return (volley_encounter){.size = sizeof(volley_encounter),
                              .filter = self->filter.given,
                              .user = cold->user,
                              .object = {index, object->generation},
                              .entity = object->entity,
                              .owner = cold->owner,
                              .contents = object->contents};
}

static bool ask(const search *self, const volley_encounter *met) {
    const volley_callback *callback = callback_of(met->filter);
    if (callback->accepts(callback->user, met))
        return true;
    static_assert(offsetof(volley_view, state) == 0, "A snapshot that is queried starts its view");
    const volley_view *view = (const volley_view *)self->state;
    recorder *capture = recorder_of(view);
    if (capture)
        capture->refused(capture, view, met);
    return false;
}

// False if the ray misses. Whether it culls back faces is left to the visitor, so either kind of crossing counts.
static bool locate_ray(const search *self, const transform *transform, const primitive_ref *ref,
                       volley_encounter *met) {
    if (!ref->primitive.is_triangle) {
        passage passage;
        if (vl_ray_meets_solid(self->start, self->move, transform, ref->object->shape, ref->primitive.solid,
                               &passage) == MISSES)
            return false;
        met->point = narrow(add_scaled(self->start, self->move, passage.enter));
        return true;
    }
    vec start = point_to_local(transform, self->start), move = direction_to_local(transform, self->move);
    ordered_ray ray = order_ray(&start, &move);
    crossing crossed = ray_crosses(&ray, ref->primitive.corners, false);
    if (!crossed.meets && !(crossed = ray_crosses(&ray, ref->primitive.corners, true)).meets)
        return false;
    convex triangle;
    vec point = add_scaled(self->start, self->move, crossed.time);
    primitive_convex(transform, ref, &triangle);
    vl_barycentric(&triangle, point, met->barycentric);
    met->point = narrow(point);
    met->flags |= crossed.from_behind ? VOLLEY_MET_FROM_BEHIND : 0;
    return true;
}

bool vl_callback_accepts(const search *self, const transform *transform, const primitive_ref *ref) {
    volley_encounter met = encounter_with(self, ref->object, ref->slot.object);
    if (!self->mover) {
        met.flags = VOLLEY_MET_BY_RAY;
        if (!locate_ray(self, transform, ref, &met))
            return false;
    }
    met.primitive = ref->primitive.id;
    met.contents = primitive_contents(ref);
    met.material = primitive_material(ref);
    return ask(self, &met);
}

bool vl_callback_accepts_object(const search *self, const hot_data *object, uint32_t index) {
    volley_encounter met = encounter_with(self, object, index);
    return ask(self, &met);
}

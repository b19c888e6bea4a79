// Takes in a call's observers, and decides in which order they look.
#include "core/sort.h"
#include "sight/field_of_view.h"
#include "sight/sight.h"

enum {
    // With fewer rays than this, few would share a shadow. Until they are counted, each of a few observers has shadows.
    RAYS_WORTH_SHADOWS = 48,
    FEW_OBSERVERS = 1024,
    OBSERVERS_WORTH_SORTING = 2048,
    SORTED_BITS = 11,
};

static bool has_axes(const volley_observer *observer) {
    return observer->vertical_field_of_view > 0
               ? !is_zero(rightward(observer))
               : !is_narrow(observer->near_field_of_view) || !is_zero(widen(observer->facing));
}

ALWAYS_INLINE four words_from(const volley_observer *observer, size_t offset) {
    return four_load((const char *)observer + offset);
}

static bool is_valid(const volley_observer *observer) {
    static_assert(offsetof(volley_observer, range) - offsetof(volley_observer, eye) == 7 * sizeof(float) &&
                      offsetof(volley_observer, urgency) - offsetof(volley_observer, vertical_field_of_view) ==
                          6 * sizeof(float),
                  "Its floats are two runs");
    const four rows[4] = {words_from(observer, offsetof(volley_observer, eye)),
                          words_from(observer, offsetof(volley_observer, facing.y)),
                          words_from(observer, offsetof(volley_observer, vertical_field_of_view)),
                          words_from(observer, offsetof(volley_observer, up.z))},
               most = four_splat(VOLLEY_MAX_COORDINATE), zero = four_splat(0);
    four in_range = four_at_most(four_abs(rows[0]), most);
    UNROLLED
    for (size_t i = 1; i < COUNT_OF(rows); i++)
        in_range = four_and(in_range, four_at_most(four_abs(rows[i]), most));
    const uint32_t negative_sizes = (four_mask_bits(four_less(rows[1], zero)) & 12) |
                                    (four_mask_bits(four_less(rows[2], zero)) & 1) |
                                    (four_mask_bits(four_less(rows[3], zero)) & 14);
    return four_mask_bits(in_range) == 15 && !negative_sizes && !observer->flags &&
           !(is_zero(widen(observer->facing)) && is_narrow(observer->field_of_view)) &&
           (!is_shaped(observer) || has_axes(observer));
}

// Of half the angle. A point this close to the side of the cone is within it, since the angle was rounded to float.
static double cosine_of(float field_of_view) {
    double sine, cosine = -1;
    if (is_narrow(field_of_view))
        sine_cosine(field_of_view / 2.0 * (1 + 0x1p-22), &sine, &cosine);
    return cosine;
}

bool vl_point_is_in_view(const volley_observer *observer, volley_vec3 point) {
    const vec offset = sub(widen(point), widen(observer->eye)), facing = widen(observer->facing);
    if (is_zero(offset))
        return true;
    const bool is_round = !(observer->vertical_field_of_view > 0);
    const double distance = length(offset), ahead = is_zero(facing) ? 0 : dot(offset, normalized(facing)),
                 aside = is_round ? 0 : dot(offset, normalized(rightward(observer))),
                 level = is_round ? distance : sqrt(ahead * ahead + aside * aside),
                 cosine = cosine_of(observer->field_of_view);
    if ((distance <= observer->range || !(observer->range > 0)) && (cosine <= -1 || ahead >= cosine * level) &&
        level >= max_d(cosine_of(observer->vertical_field_of_view), 0) * distance)
        return true;
    const double near_cosine = cosine_of(observer->near_field_of_view);
    return distance <= observer->near_range && (near_cosine <= -1 || ahead >= near_cosine * distance);
}

static bool wants_shadows(const volley_sight *self, const watcher *own) {
    return own->ray_count == UNKNOWN_RAYS ? self->frame.observer_count <= FEW_OBSERVERS
                                          : own->ray_count >= RAYS_WORTH_SHADOWS;
}

// Each watcher's `shadows` still names its list of the last call.
static bool carry_shadows(volley_sight *self, size_t count) {
    if (!vl_buffer_reserve(&self->space.allocator, &self->watchers.shadows, count, sizeof(shadow_list)))
        return false;
    uint32_t next = 0;
    for (watcher *own = watcher_at(self, 0); next < count; own++) {
        if (!wants_shadows(self, own))
            continue;
        const shadow_list *old = shadows_of(&self->last_watchers, own);
        own->shadows = ++next;
        if (old)
            *shadows_of(&self->watchers, own) = *old;
        else
            shadows_of(&self->watchers, own)->count = 0;
        self->shadowed_rays += old && old->count && own->state == WAITS ? own->ray_count : 0;
    }
    return true;
}

volley_status vl_sight_take_observers(volley_sight *self) {
    const volley_allocator *allocator = &self->space.allocator;
    const size_t count = self->frame.observer_count;
    if (!vl_buffer_reserve(allocator, &self->watchers.items, count, sizeof(watcher)) ||
        !vl_buffer_reserve(allocator, &self->turns, count, sizeof(uint32_t)))
        return VOLLEY_ERROR_OUT_OF_MEMORY;
    TRY(vl_keep_order_by_id(allocator, VOLLEY_ARRAY(self->frame.observers), count, &self->observer_order));
    const uint64_t *order = self->observer_order.data;
    const watcher *old = self->last_watchers.items.data;
    const size_t old_count = self->last_watchers.count;
    size_t shadowed = 0, turns = 0, rays = 0, invalid = 0;
    for (size_t rank = 0, next_old = 0; rank < count; rank++) {
        const uint32_t id = (uint32_t)(order[rank] >> 32);
        watcher *own = watcher_at(self, rank);
        while (next_old < old_count && old[next_old].id < id)
            next_old++;
        if (next_old < old_count && old[next_old].id == id)
            *own = old[next_old++];
        else
            *own = (watcher){.id = id, .ray_count = UNKNOWN_RAYS};
        own->index = (uint32_t)order[rank];
        const volley_observer *observer = observer_of(self, own);
        own->state = observer->flags == VOLLEY_OBSERVER_SITS_OUT ? SITS_OUT : is_valid(observer) ? WAITS : IS_INVALID;
        own->age += own->age < UINT32_MAX;
        own->pass_age += own->pass_age < UINT32_MAX;
        own->shadows = wants_shadows(self, own) ? own->shadows : 0;
        shadowed += wants_shadows(self, own);
        invalid += own->state == IS_INVALID;
        ((uint32_t *)self->turns.data)[turns] = (uint32_t)rank;
        turns += own->state == WAITS;
        rays += own->state != WAITS              ? 0
                : own->ray_count == UNKNOWN_RAYS ? min_size(self->frame.target_count, 64)
                                                 : own->ray_count;
    }
    self->watchers.count = count;
    self->turn_count = turns;
    self->expected_rays = rays;
    self->shadowed_rays = 0;
    self->invalid_count = invalid;
    return carry_shadows(self, shadowed) ? VOLLEY_OK : VOLLEY_ERROR_OUT_OF_MEMORY;
}

// ---- Turns

// The first half of `sorted_turns` has a key for each turn. Turns with equal keys keep their order.
static void sort_turns(volley_sight *self) {
    uint32_t places[1 << SORTED_BITS] = {0}, *turns = self->turns.data, *keys = self->sorted_turns.data,
                         *sorted = keys + self->turn_count;
    for (size_t i = 0; i < self->turn_count; i++)
        places[keys[i]]++;
    for (uint32_t key = 0, next = 0; key < COUNT_OF(places); key++) {
        const uint32_t count = places[key];
        places[key] = next;
        next += count;
    }
    for (size_t i = 0; i < self->turn_count; i++)
        sorted[places[keys[i]]++] = turns[i];
    memcpy(turns, sorted, self->turn_count * sizeof *turns);
}

// Neighbours see the same targets through the same nodes. Among many observers, those stay in cache only if the
// neighbours take their turns together. Under a budget, the age of an observer's answers comes before that, so none
// starves.
bool vl_sight_order_turns(volley_sight *self) {
    const volley_binning binning = self->space.desc.binning;
    const target_grid *grid = &self->targets.grid;
    const uint32_t *turns = self->turns.data;
    if (!vl_buffer_reserve(&self->space.allocator, &self->sorted_turns, 2 * self->turn_count, sizeof(uint32_t)))
        return false;
    uint32_t *keys = self->sorted_turns.data;
    if (grid->sector_count > 1 &&
        (binning == VOLLEY_BIN_ALWAYS || (binning == VOLLEY_BIN_AUTO && self->turn_count >= OBSERVERS_WORTH_SORTING))) {
        const uint32_t shift = (uint32_t)max_size(highest_bit(grid->sector_count), SORTED_BITS) - SORTED_BITS;
        for (size_t i = 0; i < self->turn_count; i++)
            keys[i] = sector_in_grid(grid, observer_of(self, watcher_at(self, turns[i]))->eye) >> shift;
        sort_turns(self);
    }
    if (self->frame.budget && self->turn_count > 1) {
        // A float's bits are in the order of its value. These are 6 of its exponent, from 1 up, and 5 of the rest.
        for (size_t i = 0; i < self->turn_count; i++) {
            const watcher *own = watcher_at(self, turns[i]);
            const float weight = (float)own->age * (1 + observer_of(self, own)->urgency);
            keys[i] = (1u << SORTED_BITS) - 1 - ((bits_of_float(weight) - bits_of_float(1)) >> 18);
        }
        sort_turns(self);
    }
    return true;
}

// The life of handles. Any thread reserves and checks them, so the slots never move and their state is atomic.
#ifndef VOLLEY_WORLD_SLOTS_H
#define VOLLEY_WORLD_SLOTS_H

#include "core/spin_lock.h"
#include "world/object.h"

// A state is a generation above these bits.
enum { SLOT_USED = 1, SLOT_ROUND = 2, SLOT_UNEVEN = 4, SLOT_LEVEL = 8, SLOT_BITS = 4 };
#define LAST_GENERATION (UINT32_MAX >> SLOT_BITS)
enum { SEGMENT_SHIFT = 10, SHELF_SHIFT = 7 };

typedef struct slot {
    _Atomic uint32_t state; // Used from the time the handle is given out
    uint32_t staged;        // The committer's: used only while the object is in the world, as of the edit being checked
    uint32_t place;         // The committer's: its leaf's branch times WIDTH, plus its lane
    uint32_t link;          // The next free slot, or while in use the previous link of its entity's bucket
} slot;

typedef struct slots {
    const volley_allocator *allocator;
    spin_lock lock;
    _Atomic uint32_t count;
    uint32_t capacity, free_head, free_count;
    slot **shelves[VOLLEY_MAX_OBJECTS >> (SEGMENT_SHIFT + SHELF_SHIFT)];
} slots;

static inline slot *slot_at(const slots *slots, uint32_t index) {
    return &slots->shelves[index >> (SEGMENT_SHIFT + SHELF_SHIFT)][(index >> SEGMENT_SHIFT) % (1u << SHELF_SHIFT)]
                          [index % (1u << SEGMENT_SHIFT)];
}

static inline bool state_is_of(uint32_t state, volley_object object) {
    return (state & SLOT_USED) && state >> SLOT_BITS == object.generation;
}

// The state of a handle that is reserved or in the world; 0 for a stale one.
static inline uint32_t slot_state(const slots *slots, volley_object object) {
    if (object.index >= atomic_load_explicit(&slots->count, memory_order_acquire))
        return 0;
    uint32_t state = atomic_load_explicit(&slot_at(slots, object.index)->state, memory_order_relaxed);
    return state_is_of(state, object) ? state : 0;
}

// Writes `count` new handles `stride` bytes apart, or none.
volley_status vl_slots_reserve(slots *slots, size_t count, char *handles, size_t stride);

// Makes this the next handle that is given out, and forgets the other free ones. It is for a replay, which has its
// world to itself. False if memory runs out.
bool vl_slots_offer(slots *slots, volley_object handle);

void vl_slots_free(slots *slots, uint32_t index);

// At least the number of handles that are reserved or in the world.
uint32_t vl_slots_taken(slots *slots);

size_t vl_slots_bytes(const slots *slots);
void vl_slots_release(slots *slots);

#endif

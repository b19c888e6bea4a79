#include "world/slots.h"
#include <string.h>

#define SEGMENT_BYTES (sizeof(slot) << SEGMENT_SHIFT)
#define SHELF_BYTES (sizeof(slot *) << SHELF_SHIFT)

// The allocator is called outside the lock, since it is the caller's code and may be slow.
static bool add_segment(slots *slots) {
    slot *segment = vl_allocate_zeroed(slots->allocator, SEGMENT_BYTES);
    slot **shelf = vl_allocate_zeroed(slots->allocator, SHELF_BYTES);
    bool allocated = segment && shelf;
    spin_acquire(&slots->lock);
    if (allocated && slots->capacity < VOLLEY_MAX_OBJECTS) {
        slot ***place = &slots->shelves[slots->capacity >> (SEGMENT_SHIFT + SHELF_SHIFT)];
        if (!*place) {
            *place = shelf;
            shelf = NULL;
        }
        (*place)[(slots->capacity >> SEGMENT_SHIFT) % (1u << SHELF_SHIFT)] = segment;
        slots->capacity += 1u << SEGMENT_SHIFT;
        segment = NULL;
    }
    spin_release(&slots->lock);
    vl_release(slots->allocator, segment, SEGMENT_BYTES);
    vl_release(slots->allocator, shelf, SHELF_BYTES);
    return allocated;
}

volley_status vl_slots_reserve(slots *slots, size_t count, char *handles, size_t stride) {
    uint32_t used;
    for (;;) {
        spin_acquire(&slots->lock);
        used = atomic_load_explicit(&slots->count, memory_order_relaxed);
        size_t taken = used - slots->free_count;
        if (count <= slots->capacity - taken)
            break;
        spin_release(&slots->lock);
        if (count > VOLLEY_MAX_OBJECTS - taken)
            return VOLLEY_ERROR_TOO_LARGE;
        if (!add_segment(slots))
            return VOLLEY_ERROR_OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t index = slots->free_count ? slots->free_head : used++;
        slot *taken = slot_at(slots, index);
        if (slots->free_count) {
            slots->free_head = taken->link;
            slots->free_count--;
        }
        volley_object handle = {index, (atomic_load_explicit(&taken->state, memory_order_relaxed) >> SLOT_BITS) + 1};
        atomic_store_explicit(&taken->state, handle.generation << SLOT_BITS | SLOT_USED, memory_order_relaxed);
        memcpy(handles + i * stride, &handle, sizeof handle);
    }
    atomic_store_explicit(&slots->count, used, memory_order_release);
    spin_release(&slots->lock);
    return VOLLEY_OK;
}

bool vl_slots_offer(slots *slots, volley_object handle) {
    assert(handle.index < VOLLEY_MAX_OBJECTS && handle.generation - 1 < LAST_GENERATION);
    while (slots->capacity <= handle.index)
        if (!add_segment(slots))
            return false;
    if (atomic_load_explicit(&slots->count, memory_order_relaxed) <= handle.index)
        atomic_store_explicit(&slots->count, handle.index + 1, memory_order_relaxed);
    atomic_store_explicit(&slot_at(slots, handle.index)->state, (handle.generation - 1) << SLOT_BITS,
                          memory_order_relaxed);
    slots->free_head = handle.index;
    slots->free_count = 1;
    return true;
}

void vl_slots_free(slots *slots, uint32_t index) {
    slot *freed = slot_at(slots, index);
    spin_acquire(&slots->lock);
    uint32_t generation = atomic_load_explicit(&freed->state, memory_order_relaxed) >> SLOT_BITS;
    atomic_store_explicit(&freed->state, generation << SLOT_BITS, memory_order_relaxed);
    // A slot that has used up its generations is never reused, so no old handle can come back to life.
    if (generation != LAST_GENERATION) {
        freed->link = slots->free_head;
        slots->free_head = index;
        slots->free_count++;
    }
    spin_release(&slots->lock);
}

uint32_t vl_slots_taken(slots *slots) {
    spin_acquire(&slots->lock);
    uint32_t taken = atomic_load_explicit(&slots->count, memory_order_relaxed) - slots->free_count;
    spin_release(&slots->lock);
    return taken;
}

size_t vl_slots_bytes(const slots *slots) {
    size_t segments = divide_up(atomic_load_explicit(&slots->count, memory_order_relaxed), 1u << SEGMENT_SHIFT);
    return segments * SEGMENT_BYTES + divide_up(segments, 1u << SHELF_SHIFT) * SHELF_BYTES;
}

void vl_slots_release(slots *slots) {
    for (size_t shelf = 0; shelf < COUNT_OF(slots->shelves) && slots->shelves[shelf]; shelf++) {
        for (size_t segment = 0; segment < 1u << SHELF_SHIFT; segment++)
            vl_release(slots->allocator, slots->shelves[shelf][segment], SEGMENT_BYTES);
        vl_release(slots->allocator, slots->shelves[shelf], SHELF_BYTES);
    }
}

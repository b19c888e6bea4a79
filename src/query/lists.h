// Ordered lists in the caller's memory, which keep the first items when there are more than fit.
#ifndef VOLLEY_QUERY_LISTS_H
#define VOLLEY_QUERY_LISTS_H

#include "core/sized.h"
#include "traverse/primitive.h"

typedef bool item_order(const snapshot *state, const void *item, const void *other);

// The items are stored at the caller's size, so only the fields of their first release may be read back from it.
typedef struct sorted_list {
    const snapshot *state;
    item_order *comes_before;
    char *items;
    size_t item_size, capacity, length;
} sorted_list;

static_assert(_Alignof(volley_hit) == STRUCT_SIZE_STEP && _Alignof(volley_contact) == STRUCT_SIZE_STEP &&
                  _Alignof(volley_neighbour) == STRUCT_SIZE_STEP && _Alignof(volley_candidate) == STRUCT_SIZE_STEP,
              "Items of any accepted size are aligned");

static inline void *sorted_item(const sorted_list *list, size_t place) {
    return list->items + place * list->item_size;
}

// Where an item belongs. At `capacity` or beyond it does not fit.
size_t vl_sorted_place(const sorted_list *list, const void *item);
void vl_sorted_insert(sorted_list *list, size_t place, const void *item, size_t size);
void vl_sorted_erase(sorted_list *list, size_t place);

// Objects by index. These lists can be long, so they are a heap until they are finished.
typedef struct object_list {
    volley_object *objects;
    size_t capacity;
    uint32_t count;
} object_list;

void vl_object_list_add(object_list *list, volley_object object);
volley_list vl_object_list_finish(object_list *list);

static inline volley_list list_result(size_t count) {
    return (volley_list){count ? VOLLEY_HIT : VOLLEY_CLEAR, (uint32_t)count};
}

#endif

#include "query/lists.h"
#include <string.h>

size_t vl_sorted_place(const sorted_list *list, const void *item) {
    size_t low = 0, high = list->length;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (list->comes_before(list->state, item, sorted_item(list, middle)))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

void vl_sorted_insert(sorted_list *list, size_t place, const void *item, size_t size) {
    if (place >= list->capacity)
        return;
    list->length = min_size(list->length + 1, list->capacity);
    char *at = list->items + place * list->item_size;
    memmove(at + list->item_size, at, (list->length - place - 1) * list->item_size);
    vl_copy_structs(at, list->item_size, item, size, 1);
}

void vl_sorted_erase(sorted_list *list, size_t place) {
    char *at = list->items + place * list->item_size;
    memmove(at, at + list->item_size, (--list->length - place) * list->item_size);
}

// Puts an object at the top of a heap whose top is its highest index, and lets it sink.
static void sink(volley_object *heap, size_t length, volley_object object) {
    size_t at = 0;
    for (size_t child = 1; child < length; child = 2 * at + 1) {
        child += child + 1 < length && heap[child + 1].index > heap[child].index;
        if (heap[child].index < object.index)
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = object;
}

void vl_object_list_add(object_list *list, volley_object object) {
    size_t at = list->count++;
    if (at < list->capacity) {
        for (; at > 0 && list->objects[(at - 1) / 2].index < object.index; at = (at - 1) / 2)
            list->objects[at] = list->objects[(at - 1) / 2];
        list->objects[at] = object;
    } else if (list->capacity && object.index < list->objects[0].index) {
        sink(list->objects, list->capacity, object);
    }
}

volley_list vl_object_list_finish(object_list *list) {
    for (size_t length = min_size(list->count, list->capacity); length-- > 1;) {
        volley_object last = list->objects[length];
        list->objects[length] = list->objects[0];
        sink(list->objects, length, last);
    }
    return list_result(list->count);
}

#include "shape/partition.h"

enum { SIZE_AXIS = 3, SMALL_COUNT = 256 };

static inline float largest_side(const entry *box) {
    return max_f(max_f(box->max[0] - box->min[0], box->max[1] - box->min[1]), box->max[2] - box->min[2]);
}

static inline float sort_key(const entry *box, uint32_t axis) {
    return axis == SIZE_AXIS ? largest_side(box) : box->min[axis] + box->max[axis];
}

// Moves the entries below the pivot (or, with `or_equal`, not above it) to the front, without a branch on the data.
static size_t move_to_front(entry *entries, size_t count, uint32_t axis, float pivot, bool or_equal) {
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        entry moved = entries[i];
        float key = sort_key(&entries[i], axis);
        entries[i] = entries[front];
        entries[front] = moved;
        front += (size_t)((key < pivot) | (or_equal & (key == pivot)));
    }
    return front;
}

void vl_select(entry *entries, size_t count, size_t rank, uint32_t axis) {
    // Pivots from scattered places, so that no order of the input is slow.
    uint64_t scatter = count;
    while (rank > 0 && rank < count) {
        float samples[3];
        for (int i = 0; i < 3; i++) {
            scatter = scatter * 6364136223846793005u + 1442695040888963407u;
            samples[i] = sort_key(&entries[(scatter >> 32) * count >> 32], axis);
        }
        float pivot = max_f(min_f(samples[0], samples[1]), min_f(max_f(samples[0], samples[1]), samples[2]));
        size_t front = move_to_front(entries, count, axis, pivot, false);
        if (front == 0) {
            front = move_to_front(entries, count, axis, pivot, true);
            if (rank <= front)
                return;
        }
        if (rank <= front) {
            count = front;
        } else {
            entries += front;
            count -= front;
            rank -= front;
        }
    }
}

// The axis along which the centres spread most. The spread is a mean distance, not a range, so that a few far objects
// do not decide it. Where sizes differ by more than positions, large boxes are parted from small ones.
static uint32_t widest_axis(const entry *entries, size_t count) {
    size_t step = count / SMALL_COUNT + 1, samples = divide_up(count, step);
    float mean[4] = {0}, spread[4] = {0};
    for (size_t i = 0; i < count; i += step)
        for (uint32_t axis = 0; axis < 4; axis++)
            mean[axis] += sort_key(&entries[i], axis);
    for (uint32_t axis = 0; axis < 4; axis++)
        mean[axis] /= (float)samples;
    for (size_t i = 0; i < count; i += step)
        for (uint32_t axis = 0; axis < 4; axis++)
            spread[axis] += fabsf(sort_key(&entries[i], axis) - mean[axis]);
    uint32_t widest = 0;
    for (uint32_t axis = 1; axis < 4; axis++)
        widest = spread[axis] > spread[widest] ? axis : widest;
    return widest;
}

static void split_groups(entry *entries, size_t count, size_t groups, size_t first, size_t last) {
    if (last - first < 2)
        return;
    size_t middle = (first + last) / 2, begin = group_start(count, groups, first);
    size_t span = group_start(count, groups, last) - begin;
    vl_select(entries + begin, span, group_start(count, groups, middle) - begin, widest_axis(entries + begin, span));
    split_groups(entries, count, groups, first, middle);
    split_groups(entries, count, groups, middle, last);
}

void vl_partition(entry *entries, size_t count, size_t groups) {
    split_groups(entries, count, groups, 0, groups);
}

#include "bvh/partition.h"

enum { SIZE_AXIS = 3, SMALL_COUNT = 32, OUTLIER_FACTOR = 32, MAX_OUTLIER_ROUNDS = 8 };

static inline float middle_of_three(float a, float b, float c) {
    return max_f(min_f(a, b), min_f(max_f(a, b), c));
}

static inline float largest_side(const aabb *box) {
    return max_f(max_f(box->max[0] - box->min[0], box->max[1] - box->min[1]), box->max[2] - box->min[2]);
}

static inline float sort_key(const aabb *box, uint32_t axis) {
    return axis == SIZE_AXIS ? largest_side(box) : box->min[axis] + box->max[axis];
}

// Moves the AABBs below the pivot (or, with `or_equal`, not above it) to the front, without a branch on the data.
static size_t move_to_front(aabb *aabbs, size_t count, uint32_t axis, float pivot, bool or_equal) {
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        aabb moved = aabbs[i];
        float key = sort_key(&aabbs[i], axis);
        aabbs[i] = aabbs[front];
        aabbs[front] = moved;
        front += (size_t)((key < pivot) | (or_equal & (key == pivot)));
    }
    return front;
}

void vl_select(aabb *aabbs, size_t count, size_t rank, uint32_t axis) {
    // Pivots from scattered places, so that no order of the input is slow.
    uint64_t scatter = count;
    while (rank > 0 && rank < count) {
        float samples[3];
        for (int i = 0; i < 3; i++) {
            scatter = scatter * 6364136223846793005u + 1442695040888963407u;
            samples[i] = sort_key(&aabbs[(scatter >> 32) * count >> 32], axis);
        }
        float pivot = middle_of_three(samples[0], samples[1], samples[2]);
        size_t front = move_to_front(aabbs, count, axis, pivot, false);
        if (front == 0) {
            front = move_to_front(aabbs, count, axis, pivot, true);
            if (rank <= front)
                return;
        }
        if (rank <= front) {
            count = front;
        } else {
            aabbs += front;
            count -= front;
            rank -= front;
        }
    }
}

// The axis along which the centres spread most. The spread is a mean distance, not a range, so that a few far objects
// do not decide it. Where sizes differ by more than positions, large boxes are parted from small ones.
static uint32_t widest_axis(const aabb *aabbs, size_t count) {
    size_t step = count / SMALL_COUNT + 1, samples = divide_up(count, step);
    float mean[4] = {0}, spread[4] = {0};
    for (size_t i = 0; i < count; i += step)
        for (uint32_t axis = 0; axis < 4; axis++)
            mean[axis] += sort_key(&aabbs[i], axis);
    for (uint32_t axis = 0; axis < 4; axis++)
        mean[axis] /= (float)samples;
    for (size_t i = 0; i < count; i += step)
        for (uint32_t axis = 0; axis < 4; axis++)
            spread[axis] += fabsf(sort_key(&aabbs[i], axis) - mean[axis]);
    uint32_t widest = 0;
    for (uint32_t axis = 1; axis < 4; axis++)
        widest = spread[axis] > spread[widest] ? axis : widest;
    return widest;
}

static inline float farthest_from(const aabb *box, const float point[3]) {
    float farthest = 0;
    for (int axis = 0; axis < 3; axis++)
        farthest = max_f(farthest, max_f(box->max[axis] - point[axis], point[axis] - box->min[axis]));
    return farthest;
}

size_t vl_set_outliers_aside(aabb *aabbs, size_t count) {
    const aabb *samples[9];
    float centre[3], reaches[3];
    for (size_t i = 0; i < 9; i++)
        samples[i] = &aabbs[count * (2 * i + 1) / 18];
    for (uint32_t axis = 0; axis < 3; axis++)
        centre[axis] =
            middle_of_three(sort_key(samples[1], axis), sort_key(samples[4], axis), sort_key(samples[7], axis)) / 2;
    for (size_t i = 0; i < 3; i++)
        reaches[i] = max_f(max_f(farthest_from(samples[i], centre), farthest_from(samples[i + 3], centre)),
                           farthest_from(samples[i + 6], centre));
    float bound = OUTLIER_FACTOR * min_f(min_f(reaches[0], reaches[1]), reaches[2]);
    for (size_t i = count; i-- > 0;)
        if (farthest_from(&aabbs[i], centre) > bound) {
            aabb outlier = aabbs[i];
            aabbs[i] = aabbs[--count];
            aabbs[count] = outlier;
        }
    return count;
}

typedef struct partition {
    aabb *aabbs;
    size_t count, groups;
} partition;

// The group that a place is in.
static size_t group_at(const partition *self, size_t place) {
    return (size_t)((((uint64_t)place + 1) * self->groups - 1) / self->count);
}

// Splits a range at the starts of the groups from `first` + 1 to `last`, which lie in it.
static void split_range(const partition *self, size_t begin, size_t end, size_t first, size_t last) {
    if (first == last)
        return;
    size_t middle = (first + last + 1) / 2, cut = group_start(self->count, self->groups, middle);
    vl_select(self->aabbs + begin, end - begin, cut - begin, widest_axis(self->aabbs + begin, end - begin));
    split_range(self, begin, cut, first, middle - 1);
    split_range(self, cut, end, middle, last);
}

void vl_partition(aabb *aabbs, size_t count, size_t groups) {
    const partition self = {aabbs, count, groups};
    for (size_t begin = 0, end, round = 0; groups > 1 && begin < count; begin = end, round++) {
        end = round < MAX_OUTLIER_ROUNDS ? begin + vl_set_outliers_aside(aabbs + begin, count - begin) : count;
        split_range(&self, begin, end, group_at(&self, begin), group_at(&self, end - 1));
    }
}

// The order of a level's objects in a study's mesh: those of the level and then the others, each in nested groups of
// about 12 by the medians of their boxes.
#include "level/study_order.h"
#include "support/program.h"

#include <math.h>
#include <stdlib.h>

enum { GROUP = 12, LARGEST_TOP_GROUP = 14, LONE_GROUP = 16, SAMPLES = 32, OUTLIER_FACTOR = 32, OUTLIER_ROUNDS = 8 };

static float median(const float three[3]) {
    return greater(lesser(three[0], three[1]), lesser(greater(three[0], three[1]), three[2]));
}

static void swap_boxes(ordered_box *a, ordered_box *b) {
    ordered_box kept = *a;
    *a = *b;
    *b = kept;
}

size_t boxes_below(ordered_box *boxes, size_t count, uint32_t axis, float bound) {
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        swap_boxes(&boxes[i], &boxes[below]);
        below += box_key(&boxes[below], axis) < bound;
    }
    return below;
}

void select_boxes(ordered_box *boxes, size_t count, size_t rank, uint32_t axis) {
    for (uint64_t state = count; rank && rank < count;) {
        float keys[3];
        for (int i = 0; i < 3; i++) {
            state = state * 6364136223846793005u + 1442695040888963407u;
            keys[i] = box_key(&boxes[(state >> 32) * count >> 32], axis);
        }
        size_t below = boxes_below(boxes, count, axis, median(keys));
        if (!below && rank <= (below = boxes_below(boxes, count, axis, nextafterf(median(keys), INFINITY))))
            return;
        size_t passed = rank <= below ? 0 : below;
        count = passed ? count - passed : below;
        boxes += passed;
        rank -= passed;
    }
}

static uint32_t most_spread_axis(const ordered_box *boxes, size_t count) {
    size_t step = count / SAMPLES + 1, sample_count = (count + step - 1) / step;
    uint32_t best = 0;
    float most = -1;
    for (uint32_t axis = 0; axis < 4; axis++) {
        float sum = 0, spread = 0;
        for (size_t i = 0; i < count; i += step)
            sum += box_key(&boxes[i], axis);
        for (size_t i = 0; i < count; i += step)
            spread += fabsf(box_key(&boxes[i], axis) - sum / (float)sample_count);
        best = spread > most ? axis : best;
        most = greater(spread, most);
    }
    return best;
}

static float reach_from(const ordered_box *box, const float centre[3]) {
    float reach = 0;
    for (int axis = 0; axis < 3; axis++)
        reach = greater(reach, greater(box->high[axis] - centre[axis], centre[axis] - box->low[axis]));
    return reach;
}

// Moves the far and the huge to the end, and returns how many are left.
static size_t drop_outliers(ordered_box *boxes, size_t count) {
    float centre[3], reaches[3] = {0, 0, 0};
    for (uint32_t axis = 0; axis < 3; axis++)
        centre[axis] = median((float[3]){box_key(&boxes[count / 6], axis), box_key(&boxes[count / 2], axis),
                                         box_key(&boxes[count * 5 / 6], axis)}) /
                       2;
    for (size_t i = 0; i < 9; i++)
        reaches[i % 3] = greater(reaches[i % 3], reach_from(&boxes[count * (2 * i + 1) / 18], centre));
    float bound = OUTLIER_FACTOR * lesser(lesser(reaches[0], reaches[1]), reaches[2]);
    for (size_t i = count; i-- > 0;)
        if (reach_from(&boxes[i], centre) > bound)
            swap_boxes(&boxes[i], &boxes[--count]);
    return count;
}

typedef struct grouping {
    ordered_box *boxes;
    uint64_t count, groups;
} grouping;

static void cut_between(const grouping *all, size_t begin, size_t end) {
    uint64_t first = ((begin + 1) * all->groups - 1) / all->count, last = (end * all->groups - 1) / all->count;
    if (first == last)
        return;
    size_t cut = (size_t)(all->count * ((first + last + 1) / 2) / all->groups);
    select_boxes(all->boxes + begin, end - begin, cut - begin, most_spread_axis(all->boxes + begin, end - begin));
    cut_between(all, begin, cut);
    cut_between(all, cut, end);
}

void group_boxes(ordered_box *boxes, size_t count, size_t groups) {
    for (size_t done = 0, round = 0; groups > 1 && done < count; round++) {
        size_t end = round < OUTLIER_ROUNDS ? done + drop_outliers(boxes + done, count - done) : count;
        cut_between(&(grouping){boxes, count, groups}, done, end);
        done = end;
    }
}

static void nest_groups(ordered_box *boxes, size_t count, size_t share) {
    size_t groups = (count + share - 1) / share;
    if (share == 1)
        return;
    group_boxes(boxes, count, groups);
    for (size_t i = 0; i < groups; i++)
        nest_groups(boxes + count * i / groups, count * (i + 1) / groups - count * i / groups, share / GROUP);
}

static ordered_box box_of_object(const volley_object_desc *object, uint32_t index) {
    volley_shape_info shape = {.size = sizeof shape};
    require(volley_shape_get_info(object->shape, &shape), "an object's shape");
    const volley_vec3 low = shape.bounds.min, high = shape.bounds.max, at = object->position, by = object->scale;
    const double ends[3][2] = {{low.x, high.x}, {low.y, high.y}, {low.z, high.z}};
    const float scale[3] = {by.x, by.y, by.z}, position[3] = {at.x, at.y, at.z};
    float x = object->rotation.x, y = object->rotation.y, z = object->rotation.z, w = object->rotation.w;
    float s = 2 / ((x * x + y * y) + (z * z + w * w)), sx = s * x, sy = s * y, sz = s * z;
    const float rows[3][3] = {{1 - (sy * y + sz * z), sx * y - sz * w, sx * z + sy * w},
                              {sx * y + sz * w, 1 - (sx * x + sz * z), sy * z - sx * w},
                              {sx * z - sy * w, sy * z + sx * w, 1 - (sx * x + sy * y)}};
    // A sphere or capsule is the box of its axis, grown by its radius.
    bool is_round = shape.kind == VOLLEY_SHAPE_SPHERE || shape.kind == VOLLEY_SHAPE_CAPSULE;
    float own_radius = is_round ? high.x : 0, radius = own_radius * fabsf(by.x), size = radius, centre[3], half[3];
    for (int i = 0; i < 3; i++) {
        centre[i] = (float)((ends[i][0] + ends[i][1]) / 2) * scale[i];
        half[i] = (float)((ends[i][1] - ends[i][0]) / 2 - own_radius) * fabsf(scale[i]);
        size += fabsf(centre[i]) + half[i];
    }
    ordered_box box = {.index = index};
    for (int axis = 0; axis < 3; axis++) {
        float middle = position[axis];
        float reach = radius + 0x1p-19f * (size + greater(greater(fabsf(at.x), fabsf(at.y)), fabsf(at.z)));
        for (int i = 0; i < 3; i++) {
            middle += rows[axis][i] * centre[i];
            reach += fabsf(rows[axis][i]) * half[i];
        }
        box.low[axis] = middle - reach;
        box.high[axis] = middle + reach;
    }
    return box;
}

uint32_t *order_objects_for_study(const volley_object_desc *objects, uint32_t count) {
    ordered_box *boxes = allocate(count, sizeof *boxes);
    uint32_t *order = allocate(count, sizeof *order);
    size_t end = 0;
    for (int pass = 0; pass < 2; pass++) {
        size_t first = end, share = 1;
        for (uint32_t i = 0; i < count; i++)
            if ((objects[i].flags & VOLLEY_OBJECT_LEVEL) == (pass ? 0 : VOLLEY_OBJECT_LEVEL))
                boxes[end++] = box_of_object(&objects[i], i);
        while (end - first > (share == 1 ? LONE_GROUP : share * LARGEST_TOP_GROUP))
            share *= GROUP;
        nest_groups(boxes + first, end - first, share);
    }
    for (uint32_t i = 0; i < count; i++)
        order[i] = boxes[i].index;
    free(boxes);
    return order;
}

// The order of a mesh's triangles in a study's mesh. They are halved by the surface area heuristic into runs of up to
// 16, that tree is folded into one with 16 children a node, and children go from the least to the most opaque.
#include "level/study_order.h"
#include "support/program.h"

#include <math.h>
#include <stdlib.h>

enum { RUN = 16, CHILDREN = 16, MOST_BINS = 32, DEEPEST = 38 };

typedef struct subtree {
    ordered_box box;
    ordered_box *boxes;
    uint32_t count;
    float surface;
    struct subtree *sides[2]; // Null in a run
    // For each number of children that it may become: the cost, and how many are the left side's, or 0 if it stays one.
    float costs[CHILDREN + 1];
    uint8_t left_shares[CHILDREN + 1], own_left_share;
} subtree;

static const ordered_box no_box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, 0};

static void grow(ordered_box *box, const ordered_box *by) {
    for (int axis = 0; axis < 3; axis++) {
        box->low[axis] = lesser(box->low[axis], by->low[axis]);
        box->high[axis] = greater(box->high[axis], by->high[axis]);
    }
}

static float half_area(const ordered_box *box) {
    float x = box->high[0] - box->low[0], y = box->high[1] - box->low[1], z = box->high[2] - box->low[2];
    return x * y + y * z + z * x;
}

static ordered_box keys_box(const ordered_box *boxes, uint32_t count) {
    ordered_box all = no_box;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t axis = 0; axis < 3; axis++) {
            all.low[axis] = lesser(all.low[axis], box_key(&boxes[i], axis));
            all.high[axis] = greater(all.high[axis], box_key(&boxes[i], axis));
        }
    return all;
}

static uint32_t bin_along(const ordered_box *box, uint32_t axis, const ordered_box *keys, uint32_t bins) {
    float width = keys->high[axis] - keys->low[axis], scale = width > 1e-30f ? (float)bins / width : 0;
    return (uint32_t)lesser((box_key(box, axis) - keys->low[axis]) * scale, (float)(bins - 1));
}

static float cost_of_bins(const ordered_box *boxes, const uint32_t *counts, uint32_t bins) {
    ordered_box all = no_box;
    uint32_t count = 0;
    for (uint32_t i = 0; i < bins; i++) {
        grow(&all, &boxes[i]);
        count += counts[i];
    }
    uint32_t runs = (count + RUN - 1) / RUN;
    return runs ? half_area(&all) * (float)runs : INFINITY;
}

// Returns the size of the left side, or 0 if nothing parts them.
static uint32_t halve_by_area(ordered_box *boxes, uint32_t count) {
    const ordered_box keys = keys_box(boxes, count);
    uint32_t bins = count < 4 * MOST_BINS ? MOST_BINS / 2 : MOST_BINS, best_axis = 0, best_bin = 0, left = 0;
    float least = INFINITY;
    for (uint32_t axis = 0; axis < 3; axis++) {
        ordered_box binned[MOST_BINS];
        uint32_t counts[MOST_BINS] = {0};
        for (uint32_t bin = 0; bin < bins; bin++)
            binned[bin] = no_box;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t bin = bin_along(&boxes[i], axis, &keys, bins);
            grow(&binned[bin], &boxes[i]);
            counts[bin]++;
        }
        for (uint32_t bin = 1; bin < bins; bin++) {
            float cost = cost_of_bins(binned, counts, bin) + cost_of_bins(binned + bin, counts + bin, bins - bin);
            best_axis = cost < least ? axis : best_axis;
            best_bin = cost < least ? bin : best_bin;
            least = lesser(cost, least);
        }
    }
    for (uint32_t i = 0; best_bin && i < count; i++) {
        ordered_box taken = boxes[i];
        boxes[i] = boxes[left];
        boxes[left] = taken;
        left += bin_along(&taken, best_axis, &keys, bins) < best_bin;
    }
    return left;
}

static void order_run(ordered_box *boxes, uint32_t count, const float *areas) {
    const ordered_box keys = keys_box(boxes, count);
    uint32_t widest = 0;
    for (uint32_t axis = 1; axis < 3; axis++)
        if (keys.high[axis] - keys.low[axis] > keys.high[widest] - keys.low[widest])
            widest = axis;
    select_boxes(boxes, count, RUN / 2, widest);
    for (uint32_t i = 1; i < count; i++)
        for (uint32_t at = i; at % (RUN / 2) && areas[boxes[at - 1].index] < areas[boxes[at].index]; at--) {
            ordered_box larger = boxes[at];
            boxes[at] = boxes[at - 1];
            boxes[at - 1] = larger;
        }
}

static void price(subtree *self) {
    for (uint32_t children = 2; children <= CHILDREN; children++) {
        self->costs[children] = INFINITY;
        self->left_shares[children] = 1;
        for (uint32_t left = 1; left < children; left++) {
            float cost = self->sides[0]->costs[left] + self->sides[1]->costs[children - left];
            self->left_shares[children] = cost < self->costs[children] ? (uint8_t)left : self->left_shares[children];
            self->costs[children] = lesser(cost, self->costs[children]);
        }
    }
    self->own_left_share = self->left_shares[CHILDREN];
    self->costs[1] = self->costs[CHILDREN] + half_area(&self->box) + 1e-30f;
    for (uint32_t children = 2; children <= CHILDREN; children++) {
        self->left_shares[children] = self->costs[1] < self->costs[children] ? 0 : self->left_shares[children];
        self->costs[children] = lesser(self->costs[1], self->costs[children]);
    }
}

static subtree *make_subtree(ordered_box *boxes, uint32_t count, uint32_t depth, const float *areas) {
    subtree *self = allocate(1, sizeof *self);
    *self = (subtree){no_box, boxes, count};
    if (count <= RUN) {
        for (uint32_t i = 0; i < count; i++) {
            grow(&self->box, &boxes[i]);
            self->surface += areas[boxes[i].index];
        }
        order_run(boxes, count, areas);
        return self;
    }
    uint32_t left = count < (uint64_t)RUN << (DEEPEST - depth) ? halve_by_area(boxes, count) : 0;
    if (!left) {
        group_boxes(boxes, count, 2);
        left = count / 2;
    }
    for (uint32_t side = 0; side < 2; side++) {
        self->sides[side] = make_subtree(boxes + (side ? left : 0), side ? count - left : left, depth + 1, areas);
        grow(&self->box, &self->sides[side]->box);
        self->surface += self->sides[side]->surface;
    }
    price(self);
    return self;
}

static float opacity(const subtree *self) {
    float cover = self->surface / (half_area(&self->box) + 1e-30f);
    return cover / (1 + cover) / (self->sides[0] ? 1 + sqrtf(sqrtf((float)self->count / RUN)) : 1);
}

typedef struct family {
    subtree *children[CHILDREN];
    uint32_t count;
} family;

// Frees the subtrees that it opens.
static void adopt(family *into, subtree *self, uint32_t children, uint32_t left) {
    if (left) {
        adopt(into, self->sides[0], left, self->sides[0]->left_shares[left]);
        adopt(into, self->sides[1], children - left, self->sides[1]->left_shares[children - left]);
        free(self);
        return;
    }
    uint32_t at = into->count++;
    for (; at && opacity(self) < opacity(into->children[at - 1]); at--)
        into->children[at] = into->children[at - 1];
    into->children[at] = self;
}

// Frees the subtree, and returns the end of what it wrote.
static uint32_t *list_and_free(subtree *self, uint32_t *triangles) {
    if (!self->sides[0]) {
        for (uint32_t i = 0; i < self->count; i++)
            *triangles++ = self->boxes[i].index;
        free(self);
        return triangles;
    }
    family own = {.count = 0};
    adopt(&own, self, CHILDREN, self->own_left_share);
    for (uint32_t i = 0; i < own.count; i++)
        triangles = list_and_free(own.children[i], triangles);
    return triangles;
}

static float triangle_area(const volley_vec3 c[3]) {
    double u[3] = {(double)c[1].x - c[0].x, (double)c[1].y - c[0].y, (double)c[1].z - c[0].z};
    double v[3] = {(double)c[2].x - c[0].x, (double)c[2].y - c[0].y, (double)c[2].z - c[0].z};
    double x = u[1] * v[2] - u[2] * v[1], y = u[2] * v[0] - u[0] * v[2], z = u[0] * v[1] - u[1] * v[0];
    return (float)(sqrt(x * x + y * y + z * z) / 2);
}

void order_triangles_for_study(const volley_vec3 *corners, uint32_t *triangles, uint32_t count) {
    if (!count)
        return;
    ordered_box *boxes = allocate(count, sizeof *boxes);
    float *areas = allocate((size_t)triangles[count - 1] + 1, sizeof *areas);
    for (uint32_t i = 0; i < count; i++) {
        const volley_vec3 *own = corners + 3 * (size_t)triangles[i];
        boxes[i] = no_box;
        boxes[i].index = triangles[i];
        for (const volley_vec3 *c = own; c < own + 3; c++)
            grow(&boxes[i], &(ordered_box){{c->x, c->y, c->z}, {c->x, c->y, c->z}, 0});
        areas[triangles[i]] = triangle_area(own);
    }
    (void)list_and_free(make_subtree(boxes, count, 0, areas), triangles);
    free(areas);
    free(boxes);
}

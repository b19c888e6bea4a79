// Regions as cooked data. Each is stored with a fingerprint of its members, and serves only a world that has the same.
#include "bvh/validate.h"
#include "commit/regions/regions.h"

// The indices of its members follow, ascending, and then its tree and that tree's lines.
typedef struct cooked_region {
    uint64_t fingerprint;
    uint32_t number, member_count, nesting;
    uint32_t line_count; // 0 if it is one object in its own tree
} cooked_region;

// Instances share their shapes, so the checksums of the latest ones are kept.
typedef struct fingerprinter {
    const volley_shape *shapes[256];
    uint64_t checksums[256], sum;
} fingerprinter;

// A heightfield's lines have addresses, and a region has only its box.
static void take_fingerprint(fingerprinter *self, const volley_world *world, uint32_t index) {
    const hot_data *object = hot_at(&world->draft, index);
    const volley_shape *shape = object->shape;
    const size_t place = (uint64_t)(uintptr_t)shape * 0x9e3779b97f4a7c15u >> 56;
    if (self->shapes[place] != shape)
        self->checksums[place] = shape->grid ? 0 : vl_checksum(lines_of_shape(shape), shape->line_count * sizeof(line));
    self->shapes[place] = shape;
    struct {
        uint64_t before, shape;
        volley_quat rotation;
        volley_vec3 position, scale;
        volley_bounds bounds;
        uint32_t index, contents, flags, kind;
    } rows = {self->sum,
              self->checksums[place],
              object->rotation,
              object->position,
              object->scale,
              shape->bounds,
              index,
              object->contents,
              (object->flags & (PUBLIC_OBJECT_FLAGS | OBJECT_HAS_OWNER)) << 1 | (object->entity != 0),
              shape->kind->name};
    static_assert(sizeof rows == 96, "It has no gaps");
    self->sum = vl_checksum(&rows, sizeof rows);
}

void vl_save_regions(const void *saved, cooked_writer *to) {
    const regions *self = saved;
    for (uint32_t number = 1; number < self->number_count; number++) {
        const region *each = region_numbered(self, number);
        if (!each || each->lost_count)
            continue;
        const snapshot *draft = &self->world->draft;
        cooked_region head = {0, number, each->member_count, each->nesting,
                              (uint32_t)((each->bytes - sizeof *each) / sizeof(line))};
        cooked_writer at_head = *to;
        fingerprinter prints = {0};
        put_bytes(to, &head, sizeof head);
        for (uint32_t index = 0; index < draft->index_count; index++) {
            if (region_of(hot_at(draft, index)) != number)
                continue;
            put_bytes(to, &index, sizeof index);
            if (to->bytes) // It reads all of the shape, which a pass that only counts can do without
                take_fingerprint(&prints, self->world, index);
        }
        head.fingerprint = prints.sum;
        put_bytes(&at_head, &head, sizeof head);
        put_tree(to, &each->tree, each + 1, head.line_count);
    }
}

typedef struct loaded_region {
    const snapshot *draft;
    const aabb *members;
    uint32_t member_count, line_count;
} loaded_region;

static const hot_data *find_member(const loaded_region *self, uint32_t index) {
    const aabb *first = self->members;
    for (size_t left = self->member_count; left > 1; left -= left / 2)
        first += first[left / 2].child <= index ? left / 2 : 0;
    return first->child == index ? hot_at(self->draft, index) : NULL;
}

static bool leaf_is_sound(const void *context, const tree *in, uint32_t child, uint32_t room) {
    const loaded_region *self = context;
    if (kind_of(child) == OBJECT_CHILD)
        return 1 + index_of(child) * sizeof(uint32_t) / sizeof(line) < self->line_count &&
               find_member(self, object_in_region(lines_of(in), in->first_line, child));
    if ((kind_of(child) != QUAD_CHILD && kind_of(child) != SOLID_CHILD) || !room || !(in->flags & TREE_OF_COPIES))
        return false;
    const void *copy = child_in(in, child);
    const uint32_t index = kind_of(child) == QUAD_CHILD ? ((const quad *)copy)->primitives[1] & ~LONE_QUAD
                                                        : ((const solid_leaf *)copy)->object;
    const hot_data *object = find_member(self, index);
    return object && object->shape->kind->leaves == kind_of(child) && vl_is_true_copy(object, index, copy, room);
}

// Puts their boxes in `members`. Returns the first, or null if they do not fit the draft.
static const hot_data *read_members(regions *self, const cooked_region *head, const char *indices, aabb *members) {
    const snapshot *draft = &self->world->draft;
    const hot_data *first = NULL;
    fingerprinter prints = {0};
    for (uint32_t i = 0, index; i < head->member_count; i++) {
        memcpy(&index, indices + i * sizeof index, sizeof index);
        const hot_data *object = index < draft->index_count ? hot_at(draft, index) : NULL;
        first = i ? first : object;
        if (!object || !object->shape || !is_for_regions(object) || region_of(object) ||
            bvh_of(object) != bvh_of(first) || (i && index <= members[i - 1].child))
            return NULL;
        members[i] = vl_object_aabb(self->world, index);
        members[i].child = index;
        take_fingerprint(&prints, self->world, index);
    }
    return prints.sum == head->fingerprint ? first : NULL;
}

static void load_region(regions *self, const cooked_region *head, const char *indices, const char *lines,
                        aabb *members) {
    const hot_data *first = read_members(self, head, indices, members);
    const bool has_number = head->number && vl_free_region_number(self, head->number) == head->number;
    region *made = first && has_number ? vl_allocate_region(self, head->line_count) : NULL;
    if (!made)
        return;
    take_tree(&made->tree, made + 1, lines, head->line_count);
    made->bvh = bvh_of(first);
    made->nesting = (uint32_t)min_size(head->nesting, 2 * (size_t)MAX_NESTING);
    made->object = head->line_count ? NO_INDEX : members->child;
    made->bounds = empty_aabb();
    for (uint32_t i = 0; i < head->member_count; i++)
        aabb_include(&made->bounds, &members[i]);
    const tree *top = &made->tree;
    const loaded_region loaded = {&self->world->draft, members, head->member_count, head->line_count};
    const bool is_sound =
        (top->flags & ~(TREE_OF_COPIES | TREE_OF_ENTITIES)) == head->number << REGION_SHIFT &&
        (head->line_count ? top->root != NO_CHILD && kind_of(top->root) == NODE_CHILD &&
                                vl_tree_is_sound(top, head->line_count, leaf_is_sound, &loaded) && vl_tree_encloses(top)
                          : head->member_count == 1 && may_be_root(first) && !self->tops[made->bvh].main);
    if (is_sound && head->line_count)
        vl_find_entry_points(top);
    if (is_sound)
        (void)vl_install_region(self, made, members, head->member_count, self->world->pool.commit);
    else
        vl_release(&self->world->allocator, made, made->bytes);
}

void vl_load_regions(regions *self, cooked_reader *from) {
    buffer members = {NULL, 0};
    vl_end_merge(self);
    while (from->left >= sizeof(cooked_region) + sizeof(tree) && !from->ran_out) {
        cooked_region head;
        take_bytes(from, &head, sizeof head);
        const char *indices = take_array(from, head.member_count, sizeof(uint32_t)),
                   *lines = take_array(from, (uint64_t)head.line_count + 1, sizeof(line));
        if (lines && vl_buffer_reserve(&self->world->allocator, &members, head.member_count, sizeof(aabb)))
            load_region(self, &head, indices, lines, members.data);
    }
    from->left = 0;
    vl_buffer_release(&self->world->allocator, &members);
}

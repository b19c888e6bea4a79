// The copies that a region has of an object's leaves.
#include "commit/regions/regions.h"
#include "narrowphase/transform.h"

// A mask has to meet both the object's contents and the primitive's, and a copy has only one set. The narrow phase's
// noise grows with the object's own coordinates, and the kernels' pads only with the world's.
bool vl_can_copy(const hot_data *object, const aabb *box) {
    enum { MOST_CANCELLING = 16 };
    const volley_shape *shape = object->shape;
    const volley_bounds bounds = aabb_bounds(box);
    const vec scale = absolute(widen(object->scale));
    const double own_reach = shape->reach * magnitude(scale) + magnitude(widen(object->position));
    return (shape->kind->leaves == QUAD_CHILD || shape->kind->leaves == SOLID_CHILD) &&
           !(shape->has_contents && (shape->contents & ~object->contents)) &&
           own_reach <= MOST_CANCELLING * max_d(magnitude(widen(bounds.min)), magnitude(widen(bounds.max))) &&
           magnitude(scale) <= MOST_CANCELLING * min_d(min_d(scale.x, scale.y), scale.z);
}

typedef struct copier {
    merger *into;
    const hot_data *object;
    const transform *to_world;
    uint32_t index;
} copier;

// A mirror turns the front to the back, so A and C then change places.
static aabb copy_quad(const copier *self, const quad *from, uint32_t leaf, quad *made) {
    *made = *from;
    const bool mirrors = transform_mirrors(self->to_world), is_lone = halves_of(from) == 1;
    for (size_t corner = 0; self->to_world != &identity_transform && corner < 4; corner++) {
        const size_t own = is_lone && corner == 3 ? 0 : corner, source = mirrors && own % 2 == 0 ? 2 - own : own;
        const vec point = point_to_world(
            self->to_world, (vec){from->corners[0][source], from->corners[1][source], from->corners[2][source]});
        for (uint32_t axis = 0; axis < 3; axis++)
            made->corners[axis][corner] = (float)component(point, axis);
    }
    const box4 box = box_of_quad(made);
    made->size = copysignf(longest_side(box), from->size);
    made->contents = self->object->shape->has_contents ? from->contents : self->object->contents;
    made->primitives[0] = leaf;
    made->primitives[1] = self->index | (is_lone ? LONE_QUAD : 0);
    return aabb_of_box4(box, QUAD_CHILD, made->contents);
}

static aabb copy_solid(const copier *self, uint32_t leaf, solid_leaf *made) {
    const polytope *solid = &self->object->shape->polytopes[leaf];
    vl_fill_solid(made, solid, solid->faces, leaf);
    made->contents = self->object->shape->has_contents ? solid->contents : self->object->contents;
    made->object = self->index;
    if (self->to_world == &identity_transform)
        return aabb_of_box4(box4_of(&solid->bounds), SOLID_CHILD, made->contents);
    for (uint32_t first = 0; first < solid->face_count; first += WIDTH) {
        face faces[WIDTH];
        const uint32_t count = (uint32_t)min_size(solid->face_count - first, WIDTH);
        for (uint32_t i = 0; i < count; i++) {
            faces[i].normal = normal_to_world(self->to_world, solid->faces[first + i].normal);
            faces[i].distance = solid->faces[first + i].distance + dot(faces[i].normal, self->to_world->position);
        }
        ((plane_block *)planes_of_leaf(made))[first / WIDTH] = vl_plane_block(faces, count, 0);
    }
    vec low = all_axes(INFINITY), high = all_axes(-INFINITY);
    for (uint32_t i = 0; i < solid->vertex_count; i++) {
        const vec point = point_to_world(self->to_world, solid->vertices[i]);
        low = lower(low, point);
        high = upper(high, point);
    }
    // It has the slack of the solid's own box, which a rotation can lengthen.
    const double reach = max_d(magnitude(low), magnitude(high));
    const vec slack = all_axes(0x1p-22 * (reach + solid->reach * magnitude(self->to_world->scale)));
    made->reach = (float)reach;
    return aabb_of_box4((box4){four_of_vec(sub(low, slack)), four_of_vec(add(high, slack))}, SOLID_CHILD,
                        made->contents);
}

static void copy_leaf(void *context, const tree *in, uint32_t child) {
    const copier *self = context;
    merger *into = self->into;
    line *made = (line *)into->builder.leaves.data + into->leaf_lines;
    aabb reference = kind_of(child) == QUAD_CHILD
                         ? copy_quad(self, child_in(in, child), in->first_line + index_of(child), (quad *)made)
                         : copy_solid(self, ((const solid_leaf *)child_in(in, child))->leaf, (solid_leaf *)made);
    reference.child = child_of(kind_of(child), into->leaf_lines);
    ((aabb *)into->builder.references.data)[into->reference_count++] = reference;
    into->leaf_lines += kind_of(child) == QUAD_CHILD ? 1 : lines_of_solid(((const solid_leaf *)made)->face_count);
}

void vl_copy_leaves(merger *into, const hot_data *object, uint32_t index) {
    transform room;
    const transform *to_world = transform_for(object, &room);
    vl_read_leaves(&object->shape->tree, copy_leaf, &(copier){into, object, to_world, index});
    into->builder.flags |=
        TREE_OF_COPIES | (object->entity || (object->flags & OBJECT_HAS_OWNER) ? TREE_OF_ENTITIES : 0);
    // Each coordinate of a copy has been rounded once.
    const volley_bounds bounds = object->shape->bounds;
    for (uint32_t corner = 0; to_world == &room && corner < 8; corner++) {
        const vec point = {corner & 1 ? bounds.max.x : bounds.min.x, corner & 2 ? bounds.max.y : bounds.min.y,
                           corner & 4 ? bounds.max.z : bounds.min.z};
        into->builder.drift =
            max_f(into->builder.drift, (float)(0x1.1p-24 * magnitude(point_to_world(to_world, point))));
    }
}

bool vl_is_true_copy(const hot_data *object, uint32_t index, const void *copy, uint32_t room) {
    const volley_shape *shape = object->shape;
    transform own;
    const copier self = {NULL, object, transform_for(object, &own), index};
    line made[1 + VOLLEY_MAX_HULL_PLANES / WIDTH * sizeof(plane_block) / sizeof(line)];
    uint32_t lines = 1;
    if (shape->kind->leaves == QUAD_CHILD) {
        const uint32_t leaf = ((const quad *)copy)->primitives[0];
        if (leaf >= shape->line_count || !vl_quad_is_sound(shape, (const quad *)&lines_of_shape(shape)[leaf]))
            return false;
        (void)copy_quad(&self, (const quad *)&lines_of_shape(shape)[leaf], leaf, (quad *)made);
    } else {
        const uint32_t leaf = ((const solid_leaf *)copy)->leaf;
        if (leaf >= shape->primitive_count)
            return false;
        (void)copy_solid(&self, leaf, (solid_leaf *)made);
        lines = lines_of_solid(shape->polytopes[leaf].face_count);
    }
    return lines <= room && !memcmp(made, copy, lines * sizeof(line));
}

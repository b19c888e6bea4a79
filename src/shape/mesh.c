// Triangle meshes: a tree whose leaves are quads.
//
// Spatial splits make a quad the child of several nodes. That does a trace no harm, but a query that lists primitives
// has to meet each once. So a mesh that has them gets a second root, which leads to the whole of each such quad.
#include "core/sized.h"
#include "shape/build.h"

enum { MATERIALS_PER_SLICE = 16384, RUNS_WORTH_SHARING = 2, SLICES_WORTH_SHARING = 4 };

// Each is named for what the planner does when it is next called.
typedef enum mesh_stage { READ, BEGIN_SEARCH, SEARCH, BEGIN_TREE, SPLIT, FINISH } mesh_stage;

static void read_run(void *owner, uint32_t run) {
    vl_read_run(&((shape_build *)owner)->mesh.pairs, run);
}

static void make_quads(void *owner, uint32_t run) {
    shape_build *self = owner;
    vl_make_quads(&self->mesh.pairs, run, self->tree.leaves.data, self->tree.references.data);
}

static void write_slice(void *owner, uint32_t slice) {
    shape_build *self = owner;
    const volley_mesh_desc *desc = &self->mesh.desc;
    if (slice < self->mesh.tree_slices) {
        vl_write_tree(&self->tree, slice);
        return;
    }
    const size_t first = (size_t)(slice - self->mesh.tree_slices) * MATERIALS_PER_SLICE;
    for (size_t i = first; i < min_size(first + MATERIALS_PER_SLICE, desc->triangle_count); i++)
        read_element(desc->materials, i, (uint32_t *)&self->shape->materials[i], sizeof(uint32_t));
}

static phase allocate_mesh(shape_build *self, volley_status *status) {
    const volley_mesh_desc *desc = &self->mesh.desc;
    const size_t material_count = desc->materials.data ? desc->triangle_count : 0;
    char *data;
    volley_shape *shape = self->shape = vl_shape_allocate(self->allocator, VOLLEY_SHAPE_MESH, self->tree.line_count,
                                                          material_count * sizeof(uint32_t), &data);
    if (!shape)
        return failed_phase(status, VOLLEY_ERROR_OUT_OF_MEMORY);
    self->mesh.tree_slices = vl_shape_take_tree(shape, &self->tree);
    shape->materials = material_count ? (const uint32_t *)data : NULL;
    shape->has_contents = desc->contents.data != NULL;
    shape->contents = shape->has_contents ? self->tree.bounds.contents : VOLLEY_SOLID;
    shape->one_sided = desc->flags & VOLLEY_MESH_ONE_SIDED;
    shape->primitive_count = self->mesh.kept;
    shape->dropped_count = desc->triangle_count - self->mesh.kept;
    self->stage = FINISH;
    const uint32_t slices = self->mesh.tree_slices + (uint32_t)divide_up(material_count, MATERIALS_PER_SLICE);
    return (phase){write_slice, slices, slices >= SLICES_WORTH_SHARING, "Volley build leaves"};
}

static phase begin_quads(shape_build *self, volley_status *status) {
    mesh_build *mesh = &self->mesh;
    tree_builder *tree = &self->tree;
    mesh->quad_count = vl_number_quads(&mesh->pairs, &mesh->kept);
    *tree = (tree_builder){.allocator = self->allocator, .quality = mesh->desc.quality, .has_whole_root = true};
    if (!vl_buffer_reserve(self->allocator, &tree->leaves, mesh->quad_count, sizeof(quad)) ||
        !vl_buffer_reserve(self->allocator, &tree->references, vl_reference_room(mesh->quad_count, tree->quality),
                           sizeof(aabb)))
        return failed_phase(status, VOLLEY_ERROR_OUT_OF_MEMORY);
    self->stage = BEGIN_TREE;
    return mesh->quad_count ? (phase){make_quads, mesh->pairs.run_count, mesh->pairs.run_count > RUNS_WORTH_SHARING,
                                      "Volley build quads"}
                            : planning_phase();
}

static phase plan_mesh(void *owner, volley_status *status) {
    shape_build *self = owner;
    pairing *pairs = &self->mesh.pairs;
    phase next;
    switch ((mesh_stage)self->stage) {
    case READ:
        if (!vl_begin_pairing(self->allocator, &self->mesh.desc, pairs))
            return failed_phase(status, VOLLEY_ERROR_OUT_OF_MEMORY);
        self->stage = BEGIN_SEARCH;
        return pairs->run_count
                   ? (phase){read_run, pairs->run_count, pairs->run_count > RUNS_WORTH_SHARING, "Volley read triangles"}
                   : begin_quads(self, status);
    case BEGIN_SEARCH:
        self->stage = SEARCH;
        return (*status = vl_begin_pair_search(self->allocator, pairs)) ? (phase){0} : planning_phase();
    case SEARCH:
        return vl_search_for_pairs(pairs) ? planning_phase() : begin_quads(self, status);
    case BEGIN_TREE:
        self->stage = SPLIT;
        vl_release_pairing(self->allocator, pairs);
        return vl_begin_tree(&self->tree, self->mesh.quad_count, self->mesh.quad_count)
                   ? planning_phase()
                   : failed_phase(status, VOLLEY_ERROR_OUT_OF_MEMORY);
    case SPLIT:
        next = vl_next_tree_round(self, status);
        return next.slice_count || *status ? next : allocate_mesh(self, status);
    default:
        vl_find_entry_points(&self->shape->tree);
        return (phase){0};
    }
}

volley_status vl_start_mesh(shape_build *self, const void *given) {
    volley_mesh_desc *desc = &self->mesh.desc;
    TRY(vl_read_sized(desc, SIZED(volley_mesh_desc), given));
    if (desc->vertex_count && !desc->vertices.data)
        return VOLLEY_ERROR_NULL_ARGUMENT;
    TRY(check_varying(desc->vertices, sizeof(volley_vec3), desc->vertex_count > 1));
    TRY(check_varying(desc->triangles, 3 * sizeof(uint32_t), desc->triangle_count > 1 && desc->vertex_count > 3));
    TRY(check_stride(desc->contents, sizeof(uint32_t)));
    TRY(check_stride(desc->materials, sizeof(uint32_t)));
    if ((desc->flags & ~VOLLEY_MESH_ONE_SIDED) || desc->reserved || desc->reserved_2 ||
        (uint32_t)desc->quality > VOLLEY_BUILD_HIGH)
        return VOLLEY_ERROR_BAD_OPTION;
    if (!desc->triangles.data && !desc->triangle_count)
        desc->triangle_count = divide_up(desc->vertex_count, 3);
    self->plan = plan_mesh;
    return desc->triangle_count > VOLLEY_MAX_PRIMITIVES ? VOLLEY_ERROR_TOO_LARGE : VOLLEY_OK;
}

// Triangle meshes: a BVH whose leaves are quad blocks.
//
// Spatial splits put a quad in several leaves. That does a trace no harm, but a query that lists primitives has to meet
// each once. So a mesh that has them gets a second BVH over the same leaves, around the whole of their original quads.
#include "core/sized.h"
#include "shape/build.h"

enum { BLOCKS_PER_SLICE = 1024, RUNS_WORTH_SHARING = 2 };

// Each is named for what the planner does when it is next called.
typedef enum mesh_stage { READ, BEGIN_SEARCH, SEARCH, BEGIN_BVH, SPLIT, SPLIT_WHOLE, FINISH } mesh_stage;

static void read_run(void *owner, uint32_t run) {
    vl_read_run(&((shape_build *)owner)->mesh.pairs, run);
}

static void make_quads(void *owner, uint32_t run) {
    shape_build *self = owner;
    vl_make_quads(&self->mesh.pairs, run, self->mesh.quads.data, self->references.data);
}

// The largest quads come first, because the first that blocks a ray is the one cached.
static void fill_block(const quad *quads, aabb *references, uint32_t count, quad_block *filled) {
    for (uint32_t i = 1; i < count; i++) {
        aabb moved = references[i];
        uint32_t place = i;
        for (; place && quad_of(quads, &references[place - 1])->area < quad_of(quads, &moved)->area; place--)
            references[place] = references[place - 1];
        references[place] = moved;
    }
    for (uint32_t lane = 0; lane < QUADS; lane++) {
        const aabb *reference = &references[lane < count ? lane : count - 1];
        const quad *own = quad_of(quads, reference);
        UNROLLED
        for (int i = 0; i < 12; i++)
            filled->corners[i % 3][i / 3][lane] = own->corners[i / 3][i % 3];
        for (uint32_t half = 0; half < 2; half++)
            filled->primitives[half * QUADS + lane] =
                own->primitives[half] | (reference->child & REPEATED_LANE) | (lane < count ? 0 : UNUSED_LANE);
        filled->contents[lane] = own->contents;
    }
    float sizes[QUADS] = {0};
    for (int axis = 0; axis < 3; axis++) {
        float(*at)[QUADS] = filled->corners[axis];
        NOT_UNROLLED
        for (uint32_t lane = 0; lane < QUADS; lane++)
            sizes[lane] =
                max_f(sizes[lane], max_f(max_f(at[0][lane], at[1][lane]), max_f(at[2][lane], at[3][lane])) -
                                       min_f(min_f(at[0][lane], at[1][lane]), min_f(at[2][lane], at[3][lane])));
    }
    memcpy(filled->sizes, sizes, sizeof sizes);
}

static void fill_blocks(void *owner, uint32_t slice) {
    shape_build *self = owner;
    const leaf_range *leaves = self->built.leaves.data;
    const volley_mesh_desc *desc = &self->mesh.desc;
    size_t first = slice * (size_t)BLOCKS_PER_SLICE;
    for (size_t leaf = first; leaf < min_size(first + BLOCKS_PER_SLICE, self->built.leaf_count); leaf++)
        fill_block(self->mesh.quads.data, (aabb *)self->references.data + leaves[leaf].first, leaves[leaf].count,
                   (quad_block *)&self->shape->blocks[leaf]);
    for (size_t i = first * WIDTH;
         desc->materials.data && i < min_size((first + BLOCKS_PER_SLICE) * WIDTH, desc->triangle_count); i++)
        read_element(desc->materials, i, (uint32_t *)&self->shape->materials[i], sizeof(uint32_t));
}

static phase allocate_mesh(shape_build *self, volley_status *status) {
    const volley_mesh_desc *desc = &self->mesh.desc;
    size_t block_bytes = self->built.leaf_count * sizeof(quad_block),
           material_count = desc->materials.data ? desc->triangle_count : 0;
    char *data;
    volley_shape *shape = self->shape = vl_shape_allocate(self->allocator, VOLLEY_SHAPE_MESH, &self->built,
                                                          block_bytes + material_count * sizeof(uint32_t), &data);
    if (!shape)
        return failed_phase(status, VOLLEY_ERROR_OUT_OF_MEMORY);
    if (self->mesh.whole_root)
        shape->bvh.root = child_of(SHAPE_NODE, self->mesh.whole_root);
    shape->blocks = (const quad_block *)data;
    shape->materials = material_count ? (const uint32_t *)(data + block_bytes) : NULL;
    shape->has_contents = desc->contents.data != NULL;
    shape->contents = shape->has_contents ? self->built.bounds.contents : VOLLEY_SOLID;
    shape->one_sided = desc->flags & VOLLEY_MESH_ONE_SIDED;
    shape->primitive_count = self->mesh.kept;
    shape->dropped_count = desc->triangle_count - self->mesh.kept;
    self->stage = FINISH;
    size_t slices = divide_up(max_size(self->built.leaf_count, divide_up(material_count, WIDTH)), BLOCKS_PER_SLICE);
    return (phase){fill_blocks, (uint32_t)slices, true, "Volley build leaves"};
}

// Writes a box for each leaf that has an original quad, and returns how many. That is 0 if no leaf has a repeat.
static uint32_t enclose_originals(shape_build *self) {
    const leaf_range *leaves = self->built.leaves.data;
    aabb *boxes = self->mesh.originals.data;
    uint32_t count = 0, references = 0;
    for (uint32_t leaf = 0; leaf < self->built.leaf_count; leaf++)
        references += leaves[leaf].count;
    for (uint32_t leaf = 0; leaf < self->built.leaf_count && references > self->mesh.quad_count; leaf++) {
        const aabb *first = (const aabb *)self->references.data + leaves[leaf].first;
        aabb all = empty_aabb();
        for (const aabb *each = first; each < first + leaves[leaf].count; each++)
            if (!(each->child & REPEATED_LANE)) {
                aabb whole = quad_aabb(quad_of(self->mesh.quads.data, each));
                aabb_include(&all, &whole);
            }
        all.child = child_of(TRIANGLE_LEAF, leaf);
        boxes[count] = all;
        count += all.min[0] <= all.max[0];
    }
    return count;
}

static phase begin_whole_bvh(shape_build *self, volley_status *status) {
    if (!vl_buffer_reserve(self->allocator, &self->mesh.originals, self->built.leaf_count, sizeof(aabb)))
        return failed_phase(status, VOLLEY_ERROR_OUT_OF_MEMORY);
    uint32_t count = enclose_originals(self);
    if (!count)
        return allocate_mesh(self, status);
    self->stage = SPLIT_WHOLE;
    self->mesh.whole_root = self->built.node_count;
    return vl_next_bvh_round(self, self->mesh.originals.data, count, NULL, status);
}

static phase begin_quads(shape_build *self, volley_status *status) {
    mesh_build *mesh = &self->mesh;
    if (!(mesh->quad_count = vl_number_quads(&mesh->pairs, &mesh->kept)))
        return allocate_mesh(self, status);
    if (!vl_buffer_reserve(self->allocator, &mesh->quads, mesh->quad_count, sizeof(quad)) ||
        !vl_buffer_reserve(self->allocator, &self->references, vl_reference_room(mesh->quad_count, mesh->desc.quality),
                           sizeof(aabb)))
        return failed_phase(status, VOLLEY_ERROR_OUT_OF_MEMORY);
    self->stage = BEGIN_BVH;
    return (phase){make_quads, mesh->pairs.run_count, mesh->pairs.run_count > RUNS_WORTH_SHARING, "Volley build quads"};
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
                   : allocate_mesh(self, status);
    case BEGIN_SEARCH:
        self->stage = SEARCH;
        return (*status = vl_begin_pair_search(self->allocator, pairs)) ? (phase){0} : planning_phase();
    case SEARCH:
        return vl_search_for_pairs(pairs) ? planning_phase() : begin_quads(self, status);
    case BEGIN_BVH:
        self->stage = SPLIT;
        vl_release_pairing(self->allocator, pairs);
        return vl_next_bvh_round(self, self->references.data, self->mesh.quad_count, self->mesh.quads.data, status);
    case SPLIT:
    case SPLIT_WHOLE:
        next = vl_next_bvh_round(self, NULL, 0, NULL, status);
        return next.slice_count || *status ? next
                                           : (self->stage == SPLIT ? begin_whole_bvh : allocate_mesh)(self, status);
    default:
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

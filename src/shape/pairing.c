#include "shape/pairing.h"
#include "core/check.h"

// A triangle's partner is that triangle's index times four, plus the edge that the partner shares. Edge i runs from
// corner i to the next. Otherwise it is one of these.
#define LONE 0xffffffffu
#define DROPPED 0xfffffffeu

// Two triangles are paired only if their common box has at most this share of the area of their two.
#define MOST_GROWTH 1.1f

// An edge is looked for in this many cells of the table, so that no input makes the search slow.
enum { PROBES = 8 };

typedef struct triangle {
    volley_vec3 corners[3];
    uint32_t contents;
} triangle;

ALWAYS_INLINE bool read_triangle(const volley_mesh_desc *desc, uint32_t index, triangle *read) {
    uint32_t vertices[3] = {3 * index, 3 * index + 1, 3 * index + 2};
    if (desc->triangles.data)
        read_element(desc->triangles, index, vertices, sizeof vertices);
    if (max_size(max_size(vertices[0], vertices[1]), vertices[2]) >= desc->vertex_count)
        return false;
    UNROLLED
    for (int i = 0; i < 3; i++)
        read_element(desc->vertices, vertices[i], &read->corners[i], sizeof read->corners[i]);
    read->contents = UINT32_MAX;
    if (desc->contents.data)
        read_element(desc->contents, index, &read->contents, sizeof read->contents);
    return true;
}

// For one that has been checked.
ALWAYS_INLINE triangle triangle_at(const volley_mesh_desc *desc, uint32_t index) {
    triangle read = {.contents = 0};
    (void)read_triangle(desc, index, &read);
    return read;
}

static inline const volley_vec3 *corner_after(const triangle *of, uint32_t corner, uint32_t steps) {
    static const uint8_t around[5] = {0, 1, 2, 0, 1};
    return &of->corners[around[corner + steps]];
}

ALWAYS_INLINE vec doubled_normal(const triangle *of) {
    return cross(sub(widen(of->corners[1]), widen(of->corners[0])), sub(widen(of->corners[2]), widen(of->corners[0])));
}

ALWAYS_INLINE uint32_t longest_edge(const triangle *of) {
    float squares[3];
    UNROLLED
    for (int i = 0; i < 3; i++) {
        volley_vec3 from = of->corners[i], to = of->corners[(i + 1) % 3];
        squares[i] =
            (to.x - from.x) * (to.x - from.x) + (to.y - from.y) * (to.y - from.y) + (to.z - from.z) * (to.z - from.z);
    }
    return squares[2] > max_f(squares[0], squares[1]) ? 2 : squares[1] > squares[0];
}

// By their bits, so that a quad's corners are exactly those of both its triangles.
static inline bool same_point(const volley_vec3 *a, const volley_vec3 *b) {
    uint32_t words[2][3];
    memcpy(words[0], a, sizeof *a);
    memcpy(words[1], b, sizeof *b);
    return !((words[0][0] ^ words[1][0]) | (words[0][1] ^ words[1][1]) | (words[0][2] ^ words[1][2]));
}

ALWAYS_INLINE bool share_edge(const triangle *a, uint32_t a_edge, const triangle *b, uint32_t b_edge) {
    return same_point(&a->corners[a_edge], corner_after(b, b_edge, 1)) &&
           same_point(corner_after(a, a_edge, 1), &b->corners[b_edge]) && a->contents == b->contents;
}

static aabb triangle_aabb(const triangle *of) {
    aabb box = point_aabb(of->corners[0]), second = point_aabb(of->corners[1]), third = point_aabb(of->corners[2]);
    aabb_include(&box, &second);
    aabb_include(&box, &third);
    return box;
}

static bool make_compact_quad(const triangle *a, const triangle *b) {
    aabb both = triangle_aabb(a), other = triangle_aabb(b);
    float apart = aabb_area(&both) + aabb_area(&other);
    aabb_include(&both, &other);
    return aabb_area(&both) <= MOST_GROWTH * apart;
}

static triangle_run *run_at(const pairing *self, uint32_t run) {
    return (triangle_run *)self->runs.data + run;
}

static uint32_t end_of_run(const pairing *self, uint32_t run) {
    return (uint32_t)min_size((run + 1) * (size_t)RUN_TRIANGLES, self->desc->triangle_count);
}

bool vl_begin_pairing(const volley_allocator *allocator, const volley_mesh_desc *desc, pairing *self) {
    *self = (pairing){desc, .run_count = (uint32_t)divide_up(desc->triangle_count, RUN_TRIANGLES)};
    return vl_buffer_reserve(allocator, &self->partners, desc->triangle_count, sizeof(uint32_t)) &&
           vl_buffer_reserve(allocator, &self->runs, self->run_count, sizeof(triangle_run));
}

static volley_status read_run(const pairing *self, uint32_t run, triangle_run *counts) {
    uint32_t *partners = self->partners.data, edges[2] = {0, 0};
    triangle recent[2];
    bool last_is_lone = false;
    for (uint32_t index = run * RUN_TRIANGLES, end = end_of_run(self, run); index < end; index++) {
        triangle *own = &recent[index % 2];
        if (!read_triangle(self->desc, index, own))
            return VOLLEY_ERROR_BAD_INDEX;
        for (int corner = 0; corner < 3; corner++)
            TRY(check_point(own->corners[corner]));
        if (is_zero(doubled_normal(own))) {
            partners[index] = DROPPED;
            last_is_lone = false;
            continue;
        }
        uint32_t edge = edges[index % 2] = longest_edge(own), last_edge = edges[~index % 2];
        counts->kept++;
        if (last_is_lone && share_edge(own, edge, &recent[~index % 2], last_edge)) {
            partners[index] = 4 * (index - 1) + last_edge;
            partners[index - 1] = 4 * index + edge;
            counts->lone--;
            last_is_lone = false;
        } else {
            partners[index] = LONE;
            counts->lone++;
            counts->quads++;
            last_is_lone = true;
        }
    }
    return VOLLEY_OK;
}

void vl_read_run(pairing *self, uint32_t run) {
    triangle_run counts = {0};
    counts.status = read_run(self, run, &counts);
    *run_at(self, run) = counts;
}

volley_status vl_begin_pair_search(const volley_allocator *allocator, pairing *self) {
    size_t lone = 0, cells = PROBES;
    for (uint32_t run = 0; run < self->run_count; run++) {
        TRY(run_at(self, run)->status);
        lone += run_at(self, run)->lone;
    }
    while (cells < 2 * lone)
        cells *= 2;
    self->edge_mask = (uint32_t)cells - 1;
    return vl_buffer_reserve(allocator, &self->edges, cells + PROBES, sizeof(uint32_t)) ? VOLLEY_OK
                                                                                        : VOLLEY_ERROR_OUT_OF_MEMORY;
}

static inline uint32_t hash_point(const volley_vec3 *point) {
    uint32_t words[3];
    memcpy(words, point, sizeof words);
    uint64_t mixed = (words[0] | (uint64_t)words[1] << 32) * 0x9e3779b97f4a7c15u;
    return (uint32_t)((mixed ^ mixed >> 32 ^ words[2]) * 0xc2b2ae3d27d4eb4fu >> 32);
}

// A cell is an edge, as a partner is, under a tag of three bits. The hash is the same from either end of the edge.
// Returns whether it found a partner, and otherwise leaves the edge in the table if there is room.
ALWAYS_INLINE bool pair_by_edge(pairing *self, uint32_t index, const triangle *own, uint32_t edge, uint32_t hash) {
    enum { TAG_SHIFT = 29 };
    static_assert(4ull * VOLLEY_MAX_PRIMITIVES <= 1u << TAG_SHIFT, "An edge leaves room for its tag");
    uint32_t *partners = self->partners.data, *cells = (uint32_t *)self->edges.data + (hash & self->edge_mask),
             *vacant = NULL;
    for (uint32_t *cell = cells; cell < cells + PROBES; cell++) {
        uint32_t other = *cell % (1u << TAG_SHIFT);
        if (*cell == LONE || partners[other / 4] != LONE) {
            vacant = vacant ? vacant : cell;
            if (*cell == LONE)
                break;
        } else if (*cell >> TAG_SHIFT == hash >> TAG_SHIFT && other / 4 != index) {
            triangle found = triangle_at(self->desc, other / 4);
            if (share_edge(own, edge, &found, other % 4) && make_compact_quad(own, &found)) {
                partners[index] = other;
                partners[other / 4] = 4 * index + edge;
                run_at(self, index / RUN_TRIANGLES)->quads--;
                return true;
            }
        }
    }
    if (vacant)
        *vacant = (hash >> TAG_SHIFT << TAG_SHIFT) | (4 * index + edge);
    return false;
}

bool vl_search_for_pairs(pairing *self) {
    const uint32_t *partners = self->partners.data;
    for (uint32_t searched = 0; searched < RUN_TRIANGLES && self->next_run < 2 * self->run_count; self->next_run++) {
        uint32_t run = self->next_run % self->run_count;
        bool by_any_edge = self->next_run >= self->run_count;
        if (run == 0)
            memset(self->edges.data, 0xff, ((size_t)self->edge_mask + 1 + PROBES) * sizeof(uint32_t));
        searched += run_at(self, run)->lone + RUN_TRIANGLES / 16;
        for (uint32_t index = run * RUN_TRIANGLES, end = end_of_run(self, run); index < end; index++) {
            if (partners[index] != LONE)
                continue;
            triangle own = triangle_at(self->desc, index);
            uint32_t hashes[3] = {hash_point(&own.corners[0]), hash_point(&own.corners[1]),
                                  hash_point(&own.corners[2])};
            for (uint32_t edge = longest_edge(&own), left = by_any_edge ? 3 : 1; left--; edge = (edge + 1) % 3)
                if (pair_by_edge(self, index, &own, edge, hashes[edge] + hashes[(edge + 1) % 3]))
                    break;
        }
    }
    return self->next_run < 2 * self->run_count;
}

uint32_t vl_number_quads(pairing *self, uint32_t *kept) {
    uint32_t count = 0;
    *kept = 0;
    for (triangle_run *run = run_at(self, 0); run < run_at(self, self->run_count); run++) {
        run->first_quad = count;
        count += run->quads;
        *kept += run->kept;
    }
    return count;
}

static void set_corner(quad *made, size_t corner, const volley_vec3 *point) {
    made->corners[0][corner] = point->x;
    made->corners[1][corner] = point->y;
    made->corners[2][corner] = point->z;
}

// The first triangle's shared edge becomes CA, and the second's AC.
static box4 make_quad(const pairing *self, uint32_t index, quad *made) {
    const uint32_t *partners = self->partners.data, partner = partners[index];
    const triangle first = triangle_at(self->desc, index);
    const uint32_t edge = partner == LONE ? longest_edge(&first) : partners[partner / 4] % 4;
    set_corner(made, 0, corner_after(&first, edge, 1));
    set_corner(made, 1, corner_after(&first, edge, 2));
    set_corner(made, 2, &first.corners[edge]);
    made->contents = first.contents;
    made->primitives[0] = index | (2 - edge) << TURN_SHIFT;
    if (partner == LONE) {
        set_corner(made, 3, corner_after(&first, edge, 1));
        made->primitives[1] = index | LONE_QUAD;
    } else {
        const triangle second = triangle_at(self->desc, partner / 4);
        set_corner(made, 3, corner_after(&second, partner % 4, 2));
        made->primitives[1] = partner / 4 | (3 - partner % 4) % 3 << TURN_SHIFT;
    }
    const box4 box = box_of_quad(made);
    made->size = self->desc->flags & VOLLEY_MESH_ONE_SIDED ? -longest_side(box) : longest_side(box);
    return box;
}

void vl_make_quads(const pairing *self, uint32_t run, quad *quads, aabb *references) {
    const uint32_t *partners = self->partners.data;
    uint32_t next = run_at(self, run)->first_quad;
    for (uint32_t index = run * RUN_TRIANGLES, end = end_of_run(self, run); index < end; index++) {
        if (partners[index] == DROPPED || partners[index] / 4 < index)
            continue;
        const box4 box = make_quad(self, index, &quads[next]);
        references[next] = aabb_of_box4(box, child_of(QUAD_CHILD, next), quads[next].contents);
        next++;
    }
    assert(next == run_at(self, run)->first_quad + run_at(self, run)->quads);
}

void vl_release_pairing(const volley_allocator *allocator, pairing *self) {
    vl_buffer_release(allocator, &self->partners);
    vl_buffer_release(allocator, &self->runs);
    vl_buffer_release(allocator, &self->edges);
}

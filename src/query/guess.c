// The first stage for any-hit rays: each against the very triangle that blocked it last time, before anything else is
// spent on it. The triangle is read from the view as it is now, so a stale guess is only a miss.
#include "query/group.h"

// A mesh that rays in the world's frame can be tested against as they are. Any other object has no triangles here.
typedef struct guessed_mesh {
    uint32_t index, spot_count, contents;
    float back_sign;
    const triangle_block *blocks;
} guessed_mesh;

static guessed_mesh mesh_at(const snapshot *state, uint32_t index) {
    static const triangle_block nothing;
    const hot_data *object = index < state->index_count ? hot_at(state, index) : NULL;
    if (!object || !object->shape || !object->shape->blocks || !object->shape->leaf_count ||
        !has_identity_transform(object) || !is_anonymous(object))
        return (guessed_mesh){index, 0, 0, 0, &nothing};
    return (guessed_mesh){index, object->shape->leaf_count * WIDTH, active_contents(object),
                          object->shape->one_sided ? 0.0f : -0.0f, object->shape->blocks};
}

ALWAYS_INLINE void copy_triangle(const triangle_block *from, uint32_t lane, guesses *to, uint32_t place) {
    UNROLLED
    for (int i = 0; i < 9; i++)
        to->corners[i / 3][i % 3][place] = from->corners[i / 3][i % 3][lane];
}

// Returns the rays that have a guess which their filters allow.
static uint64_t load_guesses(const snapshot *state, const volley_ray *const *rays, const uint64_t *cells,
                             guesses *loaded) {
    uint64_t allowed = 0;
    guessed_mesh mesh = mesh_at(state, NO_INDEX);
    for (uint32_t i = WAVE; i-- > 0;) {
        const volley_filter *filter = &rays[i]->filter;
        uint32_t known = 0 - (uint32_t)(cells[i] != 0), slot = occluder_spot(cells[i]);
        if ((occluder_object(cells[i]) ^ mesh.index) & known)
            mesh = mesh_at(state, occluder_object(cells[i]));
        known &= 0 - (uint32_t)(slot < mesh.spot_count);
        const triangle_block *triangles = &mesh.blocks[(slot & known) / WIDTH];
        uint32_t mask = (filter->mask | (0 - (uint32_t)!filter->mask)) & known;
        copy_triangle(triangles, slot % WIDTH, loaded, i);
        loaded->back_signs[i] = mesh.back_sign;
        loaded->limits[i] = filter->target_entity ? vl_time_before_target(state, rays[i]) : 1;
        allowed = 2 * allowed + (((mask & mesh.contents) != 0) & ((mask & triangles->contents[slot % WIDTH]) != 0) &
                                 !(filter->flags | filter->object_count | filter->reserved));
    }
    return allowed;
}

uint32_t vl_try_guesses(run *run, const volley_query *query, const uint32_t *indices, uint32_t count,
                        uint32_t *unsettled) {
    const occluders memory = *run->occluders;
    const volley_ray *rays[WAVE];
    uint64_t cells[WAVE], any_key = 0, any_cell = 0, blocked = 0, sector_keyed = 0;
    for (uint32_t i = 0; i < WAVE; i++) {
        rays[i] = (const volley_ray *)query->requests + indices[i < count ? i : 0];
        any_key |= cells[i] = rays[i]->key;
    }
    for (uint32_t i = 0; run->sectors && i < count; i++) {
        sector_keyed |= (uint64_t)!cells[i] << i;
        any_key |= cells[i] = occluder_key(run, cells[i], rays[i]->start, rays[i]->end);
    }
    for (uint32_t i = 0; any_key && i < WAVE; i++)
        PREFETCH(occluder_bucket(&memory, cells[i] = occluder_hash(cells[i])));
    for (uint32_t i = 0; any_key && i < WAVE; i++)
        any_cell |= cells[i] = recall_occluder(&memory, cells[i]);
    if (any_cell) {
        guesses loaded;
        blocked = load_guesses(run->state, rays, cells, &loaded) & ((1ull << count) - 1);
        blocked &= run->state->kernels->block_by_guesses(rays, &loaded, count);
    }
    run->stats.candidates += count_bits(blocked);
    run->stats.occluder_tries += count_bits(blocked);
    run->stats.occluder_hits += count_bits(blocked);
    run->stats.sector_tries += count_bits(blocked & sector_keyed);
    run->stats.sector_hits += count_bits(blocked & sector_keyed);

    // The others' outcomes are written again when they are traced.
    uint8_t *outcomes = query->results;
    uint32_t left = 0;
    for (uint32_t i = 0; i < count; i++) {
        outcomes[indices[i]] = VOLLEY_HIT;
        unsettled[left] = indices[i];
        left += !(blocked >> i & 1);
    }
    return left;
}

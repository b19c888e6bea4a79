// Renders a band of rows at a time. Each pixel has one ray, one shadow ray and a few rays of ambient occlusion. Those
// differ between the pixels of a 4 by 4 tile, and are averaged over neighbours on the same surface (interleaved
// sampling: Keller and Heidrich, 2001). Only pixels on an edge get more rays.
#include "picture/camera.h"
#include <stdlib.h>

enum { BAND = 48, MARGIN = 2, TILE = 4, AMBIENT_RAYS = 3, SURVEY = 48, SUBSAMPLES = 4 };

// Shares of the usual depth: how far occlusion reaches, and how far a ray starts off its surface.
#define AMBIENT_REACH 0.12f
#define LIFT 1e-3f
// With less of the picture in the sun, it is lit by a lamp near the eye.
#define SUNLIT_SHARE 0.2

typedef struct sample {
    volley_hit hit;
    colour base;
    float direct, open; // The light that falls on it, and the share of the sky that it sees
} sample;

volley_ray camera_ray(const camera *self, float x, float y) {
    float half = (float)self->width / 2;
    volley_vec3 way = vec3_unit(vec3_plus(vec3_plus(self->ahead, self->right, (x - half) / half * self->spread),
                                          self->up, ((float)self->height / 2 - y) / half * self->spread));
    float to_cut = (self->cut - self->eye.z) / way.z, from = 0, to = self->reach;
    if (self->eye.z > self->cut)
        from = way.z < 0 ? fminf(to_cut, to) : to;
    else if (way.z > 0)
        to = fminf(to_cut, to);
    return (volley_ray){vec3_plus(self->eye, way, from), vec3_plus(self->eye, way, to), 0, self->filter};
}

static bool is_lit(const camera *self) {
    return self->colouring != BY_NORMAL && self->colouring != BY_COST;
}

// What is cut away casts no shadow.
static volley_ray ray_from(const camera *self, const volley_hit *hit, volley_vec3 move) {
    volley_vec3 start = vec3_plus(hit->point, hit->normal, LIFT * self->usual_depth);
    float share = start.z + move.z > self->cut ? fmaxf((self->cut - start.z) / move.z, 0) : 1;
    return (volley_ray){start, vec3_plus(start, move, share < 1 ? share : 1), 0, self->filter};
}

static volley_vec3 towards_light(const camera *self, const volley_hit *hit) {
    return self->has_lamp ? vec3_minus(self->light, hit->point) : vec3_scaled(self->light, self->reach);
}

static int by_value(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

void camera_survey(camera *self) {
    static volley_hit hits[SURVEY * SURVEY];
    static float depths[SURVEY * SURVEY];
    size_t count = 0, sunlit = 0;
    for (int y = 0; y < SURVEY; y++)
        for (int x = 0; x < SURVEY; x++) {
            volley_ray ray = camera_ray(self, ((float)x + 0.5f) / SURVEY * (float)self->width,
                                        ((float)y + 0.5f) / SURVEY * (float)self->height);
            hits[count] = volley_trace_ray(self->session.view, &ray);
            depths[count] = vec3_distance(self->eye, hits[count].point);
            count += hits[count].outcome == VOLLEY_HIT;
        }
    qsort(depths, count, sizeof *depths, by_value);
    self->usual_depth = count ? depths[count / 2] : self->reach;
    volley_vec3 level_ahead = vec3_cross((volley_vec3){0, 0, 1}, self->right);
    self->light = vec3_unit(vec3_plus(vec3_plus((volley_vec3){0, 0, 1}, self->right, -0.65f), level_ahead, -0.3f));
    for (size_t i = 0; i < count; i++) {
        volley_ray ray = ray_from(self, &hits[i], towards_light(self, &hits[i]));
        sunlit += volley_ray_is_clear(self->session.view, &ray);
    }
    self->has_lamp = (double)sunlit < SUNLIT_SHARE * (double)count;
    if (self->has_lamp) {
        volley_ray aside = {self->eye, vec3_plus(self->eye, self->light, self->usual_depth / 2), 0, self->filter};
        self->light = vec3_between(self->eye, volley_trace_ray(self->session.view, &aside).end, 0.7f);
    }
    camera_find_categories(self, hits, count);
}

// Directions on a Fibonacci spiral around the normal, weighted by their cosine.
static volley_vec3 ambient_direction(volley_vec3 normal, uint32_t number) {
    float height = ((float)number + 0.5f) / (TILE * TILE * AMBIENT_RAYS), angle = 2.3999632f * (float)number,
          radius = sqrtf(height);
    volley_vec3 across =
        vec3_unit(vec3_cross(normal, fabsf(normal.z) < 0.9f ? (volley_vec3){0, 0, 1} : (volley_vec3){1, 0, 0}));
    return vec3_plus(vec3_plus(vec3_scaled(normal, sqrtf(1 - height)), across, radius * cosf(angle)),
                     vec3_cross(normal, across), radius * sinf(angle));
}

// Traces the first `count` of `rays`, which has room for AMBIENT_RAYS + 1 times as many. `y` is the row of whole pixels
// from the left, or negative for subsamples, which get no occlusion.
static void trace_samples(const camera *self, volley_ray *rays, uint32_t count, int64_t y, sample *samples) {
    volley_hit *hits = allocate(count, sizeof *hits);
    uint8_t *outcomes = allocate(count, AMBIENT_RAYS + 1), *outcome = outcomes;
    volley_query query = volley_closest_rays(rays, count, hits);
    require(volley_run(self->session.view, &query), "tracing");
    for (uint32_t i = 0; i < count; i++)
        samples[i] = (sample){hits[i], camera_colour(self, &rays[i], &hits[i]), 0, 1};
    size_t made = 0;
    uint32_t ambient = y < 0 ? 0 : AMBIENT_RAYS;
    for (uint32_t x = 0; x < count && is_lit(self); x++) {
        if (hits[x].outcome != VOLLEY_HIT)
            continue;
        volley_vec3 to_light = towards_light(self, &hits[x]);
        samples[x].direct = fmaxf(vec3_dot(vec3_unit(to_light), hits[x].normal), 0);
        if (samples[x].direct > 0)
            rays[made++] = ray_from(self, &hits[x], to_light);
        for (uint32_t i = 0; i < ambient; i++)
            rays[made++] = ray_from(
                self, &hits[x],
                vec3_scaled(ambient_direction(hits[x].normal, (i * TILE + (uint32_t)y % TILE) * TILE + x % TILE),
                            AMBIENT_REACH * self->usual_depth));
    }
    query = volley_any_rays(rays, made, outcomes);
    require(volley_run(self->session.view, &query), "tracing");
    for (sample *each = samples; each < samples + count && is_lit(self); each++) {
        if (each->direct > 0 && *outcome++ != VOLLEY_CLEAR)
            each->direct = 0;
        for (uint32_t i = 0; i < ambient && each->hit.outcome == VOLLEY_HIT; i++)
            each->open -= *outcome++ != VOLLEY_CLEAR ? 1.0f / AMBIENT_RAYS : 0;
    }
    free(hits);
    free(outcomes);
}

static bool share_a_surface(const camera *self, const volley_hit *a, const volley_hit *b, float least_cosine) {
    return a->outcome == b->outcome &&
           (a->outcome != VOLLEY_HIT || (vec3_dot(a->normal, b->normal) > least_cosine &&
                                         fabsf(vec3_dot(vec3_minus(a->point, b->point), a->normal)) <
                                             0.004f * (2 - least_cosine) * self->usual_depth));
}

static bool is_edge(const camera *self, const sample *a, const sample *b) {
    return !share_a_surface(self, &a->hit, &b->hit, 0.97f) || (a->direct > 0) != (b->direct > 0) ||
           vec3_length(vec3_minus(a->base, b->base)) > 0.02f;
}

static colour shade(const camera *self, const sample *at, float open) {
    if (at->hit.outcome != VOLLEY_HIT || !is_lit(self))
        return at->base;
    float haze = self->has_lamp ? fminf(0.06f * vec3_distance(self->eye, at->hit.point) / self->usual_depth, 0.4f) : 0;
    colour lit = vec3_scaled(at->base, (0.3f + 0.7f * open) * (0.68f + 0.08f * at->hit.normal.z) + 0.42f * at->direct);
    return vec3_between(lit, colour_of_hex(0x8793a3), haze);
}

// `row` has MARGIN rows before and after it.
static void finish_row(const camera *self, const sample *row, uint32_t y, volley_ray *rays, sample *subsamples,
                       const canvas *onto) {
    static const float offsets[SUBSAMPLES][2] = {
        {0.375f, 0.125f}, {0.625f, 0.875f}, {0.875f, 0.375f}, {0.125f, 0.625f}};
    const ptrdiff_t width = self->width;
    bool *edges = allocate(self->width, sizeof *edges);
    uint32_t count = 0, edge_count = 0;
    for (ptrdiff_t x = 0; x < width && self->colouring != BY_COST; x++) {
        edges[x] = is_edge(self, &row[x], &row[x - width]) || is_edge(self, &row[x], &row[x + width]) ||
                   (x > 0 && is_edge(self, &row[x], &row[x - 1])) ||
                   (x + 1 < width && is_edge(self, &row[x], &row[x + 1]));
        edge_count += edges[x];
    }
    // In foliage most pixels are edges, and none of those is long enough to show its steps.
    int taken = 4 * edge_count > self->width ? SUBSAMPLES / 2 : SUBSAMPLES;
    for (ptrdiff_t x = 0; x < width; x++)
        for (int i = 0; edges[x] && i < taken; i++)
            rays[count++] = camera_ray(self, (float)x + offsets[i][0], (float)y + offsets[i][1]);
    trace_samples(self, rays, count, -1, subsamples);
    for (ptrdiff_t x = 0; x < width; x++) {
        float open = 0, weight = 0;
        for (ptrdiff_t i = 0; i < (ptrdiff_t)TILE * TILE; i++) {
            ptrdiff_t beside = x + i % TILE - MARGIN;
            const sample *other = beside >= 0 && beside < width ? &row[(i / TILE - MARGIN) * width + beside] : &row[x];
            float likeness = other->hit.outcome != VOLLEY_HIT                        ? 1e-3f
                             : share_a_surface(self, &row[x].hit, &other->hit, 0.8f) ? 1
                                                                                     : 0.1f;
            open += likeness * other->open;
            weight += likeness;
        }
        colour sum = shade(self, &row[x], open / weight);
        for (int i = 0; edges[x] && i < taken; i++)
            sum = vec3_plus(sum, shade(self, subsamples++, open / weight), 1);
        canvas_set(onto, (uint32_t)x, y, vec3_scaled(sum, edges[x] ? 1 / (float)(taken + 1) : 1));
    }
    free(edges);
}

static void render_band(const camera *self, uint32_t top, const canvas *onto) {
    size_t width = self->width;
    uint32_t rows = self->height - top < BAND ? self->height - top : BAND;
    sample *samples = allocate((rows + 2 * MARGIN + SUBSAMPLES) * width, sizeof *samples);
    volley_ray *rays = allocate(width * (SUBSAMPLES + AMBIENT_RAYS), sizeof *rays);
    for (uint32_t row = 0; row < rows + 2 * MARGIN; row++) {
        for (size_t x = 0; x < width; x++)
            rays[x] = camera_ray(self, (float)x + 0.5f, (float)(top + row) - MARGIN + 0.5f);
        trace_samples(self, rays, self->width, top + row, samples + row * width);
    }
    for (uint32_t row = 0; row < rows; row++)
        finish_row(self, samples + (row + MARGIN) * width, top + row, rays, samples + (rows + 2 * MARGIN) * width,
                   onto);
    free(samples);
    free(rays);
}

void camera_render(const camera *self, const canvas *onto) {
#pragma omp parallel for schedule(dynamic) num_threads((int)self->session.threads)
    for (uint32_t top = 0; top < self->height; top += BAND)
        render_band(self, top, onto);
}

#include "picture/floors.h"
#include <stdlib.h>
#include <string.h>

enum { MOST_HITS = 48, SURVEY_CELLS = 128, WAYS_OUT = 7, HEIGHT_BINS = 256 };

#define STEEPEST_NORMAL 0.7f
// A scene with no spawn point is indoors if this share of its floor is closed in, and less than this share of that
// leads straight on to floor that is not. A storey is split off if that uncovers this share.
#define INDOOR_SHARE 0.36
#define LEAKY_SHARE 0.025
#define WORTH_A_PANEL 0.04

// Files do not state their units. A level is in Quake's, and so is whatever is as large and as coarse as one.
static float guess_person(const session *scene) {
    volley_bounds bounds = session_bounds(scene);
    size_t count;
    require(volley_view_get_objects(scene->view, NULL, 0, &count), "the scene");
    volley_object *objects = allocate(count, sizeof *objects);
    require(volley_view_get_objects(scene->view, objects, count, &count), "the scene");
    double area = 0, primitives = 0;
    for (size_t i = 0; i < count; i++) {
        volley_object_desc desc = {.size = sizeof desc};
        volley_shape_info shape = {.size = sizeof shape};
        volley_bounds box;
        require(volley_view_get_object(scene->view, objects[i], &desc), "an object");
        require(volley_view_get_bounds(scene->view, objects[i], &box), "an object");
        require(volley_shape_get_info(desc.shape, &shape), "an object");
        volley_vec3 size = vec3_minus(box.max, box.min);
        area += (double)size.x * size.y + (double)size.z * (size.x + size.y);
        primitives += (double)shape.primitive_count;
    }
    free(objects);
    bool is_coarse = area > 16 * primitives && fmaxf(bounds.max.x - bounds.min.x, bounds.max.y - bounds.min.y) > 256;
    return is_coarse ? QUAKE_PERSON : 1.8f;
}

static volley_filter solid_filter(const floor_grid *self) {
    volley_filter filter = filter_for_mask(self->scene->mask);
    filter.flags |= VOLLEY_SKIP_TRANSLUCENT;
    return filter;
}

// A mesh that was exported from a level has no sky, so only a level itself must be closed above.
static bool is_closed_in(const floor_grid *self, volley_vec3 feet, float reach) {
    volley_ray ray = {{feet.x, feet.y, feet.z + WAIST_LEVEL * self->person}, .filter = solid_filter(self)};
    for (int way = self->is_level ? 0 : 1; way <= WAYS_OUT; way++) {
        float angle = 0.3f + 2 * (float)M_PI * (float)way / WAYS_OUT;
        ray.end =
            vec3_plus(ray.start, way ? (volley_vec3){cosf(angle), sinf(angle), 0} : (volley_vec3){0, 0, 1}, reach);
        if (volley_ray_is_clear(self->scene->view, &ray))
            return false;
    }
    return true;
}

static column find_column(const floor_grid *self, volley_bounds world, uint32_t x, uint32_t y) {
    volley_ray down = {floors_point(self, x, y, world.max.z + self->person),
                       floors_point(self, x, y, world.min.z - self->person), 0, solid_filter(self)};
    volley_hit hits[MOST_HITS];
    volley_list list;
    volley_query query = volley_ray_hits(&down, 1, &list, hits, MOST_HITS);
    require(volley_run(self->scene->view, &query), "finding floors");
    column found = {.has_geometry = list.count > 0};
    for (const volley_hit *hit = hits; hit < hits + list.count && found.count < MAX_LAYERS; hit++) {
        volley_vec3 feet = hit->point;
        volley_ray headroom = {
            {feet.x, feet.y, feet.z + self->person / 64}, {feet.x, feet.y, feet.z + self->person}, 0, down.filter};
        if (hit->normal.z >= STEEPEST_NORMAL && ((hit->flags & VOLLEY_HIT_BACK) != 0) == self->is_flipped &&
            (!found.count || feet.z < found.floors[found.count - 1] - self->person / 2) &&
            volley_ray_is_clear(self->scene->view, &headroom) &&
            (!self->is_indoors || is_closed_in(self, feet, vec3_distance(world.min, world.max))))
            found.floors[found.count++] = feet.z;
    }
    return found;
}

// Returns how many floors there are.
static size_t fill_grid(floor_grid *self, volley_bounds around, uint32_t cells) {
    volley_bounds world = session_bounds(self->scene);
    float wide = around.max.x - around.min.x, deep = around.max.y - around.min.y;
    self->bounds = around;
    self->cell = fmaxf(fmaxf(wide, deep), 1e-6f) / (float)cells;
    self->width = (uint32_t)fmaxf(roundf(wide / self->cell), 1);
    self->height = (uint32_t)fmaxf(roundf(deep / self->cell), 1);
    self->columns = reallocate(self->columns, (size_t)self->width * self->height, sizeof *self->columns);
    size_t count = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : count) num_threads((int)self->scene->threads)
    for (uint32_t y = 0; y < self->height; y++)
        for (uint32_t x = 0; x < self->width; x++)
            count += (self->columns[(size_t)y * self->width + x] = find_column(self, world, x, y)).count;
    return count;
}

static bool goes_on(const floor_grid *self, uint32_t x, uint32_t y, float z) {
    float rise = self->cell / 4;
    return x < self->width && y < self->height && floor_below(self, x, y, z + rise) >= z - rise;
}

// Much of what faces up above the ground is leaves and roofs. It is a floor only if it goes on to both sides along an
// axis.
static void drop_foliage(floor_grid *self) {
    column *kept = allocate((size_t)self->width * self->height, sizeof *kept);
    for (uint32_t place = 0; place < self->width * self->height; place++) {
        const column *each = &self->columns[place];
        uint32_t x = place % self->width, y = place / self->width;
        kept[place].has_geometry = each->has_geometry;
        for (uint32_t i = 0; i < each->count; i++) {
            float z = each->floors[i];
            if (i + 1 == each->count || (goes_on(self, x - 1, y, z) && goes_on(self, x + 1, y, z)) ||
                (goes_on(self, x, y - 1, z) && goes_on(self, x, y + 1, z)))
                kept[place].floors[kept[place].count++] = z;
        }
    }
    free(self->columns);
    self->columns = kept;
}

static volley_bounds bounds_of_floors(const floor_grid *self) {
    volley_bounds box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (uint32_t i = 0; i < self->width * self->height; i++) {
        const column *each = &self->columns[i];
        volley_vec3 at = floors_point(self, i % self->width, i / self->width, 0);
        if (each->count)
            box = (volley_bounds){
                {fminf(box.min.x, at.x), fminf(box.min.y, at.y), fminf(box.min.z, each->floors[each->count - 1])},
                {fmaxf(box.max.x, at.x), fmaxf(box.max.y, at.y), fmaxf(box.max.z, each->floors[0])}};
    }
    return box;
}

// Counts the grid's floors from which one cell's walk leads out into the open. Among the houses of a town most spots
// seem closed in, but many of them lie beside one that does not.
static size_t count_leaks(const floor_grid *self) {
    volley_bounds world = session_bounds(self->scene);
    size_t leaks = 0;
    for (uint32_t place = 0; place < self->width * self->height; place++)
        for (uint32_t i = 0; i < self->columns[place].count; i++) {
            volley_vec3 feet =
                floors_point(self, place % self->width, place / self->width, self->columns[place].floors[i]);
            volley_ray step = {{feet.x, feet.y, feet.z + WAIST_LEVEL * self->person}, .filter = solid_filter(self)};
            step.end = step.start;
            feet.x = step.end.x += self->cell;
            leaks += volley_ray_is_clear(self->scene->view, &step) &&
                     !is_closed_in(self, feet, vec3_distance(world.min, world.max));
        }
    return leaks;
}

// Coarse grids first tell which way the triangles face, whether the scene is indoors, and where its floors lie.
void floors_find(floor_grid *self, const session *scene, float person, uint32_t cells) {
    volley_vec3 spawn, facing;
    bool is_level = volley_scene_spawn(scene->scene, &spawn, &facing);
    *self = (floor_grid){scene,
                         person > 0 ? person
                         : is_level ? QUAKE_PERSON
                                    : guess_person(scene),
                         is_level, .is_flipped = true};
    volley_bounds around = session_bounds(scene);
    size_t flipped = fill_grid(self, around, SURVEY_CELLS / 4);
    self->is_flipped = false;
    self->is_flipped = flipped > 8 * fill_grid(self, around, SURVEY_CELLS / 4);
    size_t all = fill_grid(self, around, SURVEY_CELLS);
    volley_bounds outdoors = bounds_of_floors(self);
    self->is_indoors = true;
    size_t closed_in = fill_grid(self, around, SURVEY_CELLS);
    self->is_indoors = is_level ? closed_in && is_closed_in(self, spawn, vec3_distance(around.min, around.max))
                                : (double)closed_in > INDOOR_SHARE * (double)all &&
                                      (double)count_leaks(self) < LEAKY_SHARE * (double)closed_in;
    if (all) {
        volley_bounds found = self->is_indoors ? bounds_of_floors(self) : outdoors;
        volley_vec3 margin = {3 * self->cell, 3 * self->cell, 0};
        around = (volley_bounds){vec3_minus(found.min, margin), vec3_plus(found.max, margin, 1)};
    }
    (void)fill_grid(self, around, cells);
    if (!self->is_indoors)
        drop_foliage(self);
    volley_bounds found = bounds_of_floors(self);
    self->bounds.min.z = found.min.z;
    self->bounds.max.z = found.max.z;
}

static uint32_t bin_of(const floor_grid *self, float z) {
    return (uint32_t)((z - self->bounds.min.z) / (self->bounds.max.z - self->bounds.min.z + self->person) *
                      HEIGHT_BINS);
}

// The highest floor in this bin or below it.
static float top_of_bin(const floor_grid *self, uint32_t bin) {
    float top = self->bounds.min.z;
    for (const column *each = self->columns; each < self->columns + (size_t)self->width * self->height; each++)
        for (uint32_t i = 0; i < each->count; i++)
            top = bin_of(self, each->floors[i]) <= bin ? fmaxf(top, each->floors[i]) : top;
    return top;
}

static double count_by_height(const floor_grid *self, double counts[HEIGHT_BINS]) {
    double total = 0;
    for (const column *each = self->columns; each < self->columns + (size_t)self->width * self->height; each++) {
        total += each->count;
        for (uint32_t i = 0; i < each->count; i++)
            counts[bin_of(self, each->floors[i])]++;
    }
    return total;
}

float floors_quantile(const floor_grid *self, double share) {
    double counts[HEIGHT_BINS] = {0}, left = share * count_by_height(self, counts);
    uint32_t bin = 0;
    while (bin + 1 < HEIGHT_BINS && (left -= counts[bin]) > 0)
        bin++;
    return top_of_bin(self, bin);
}

// A split uncovers each floor that lies below it and has the next one above it. The splits are chosen greedily. Where
// several uncover as much, the highest is taken, so that stairs stay with the storey that they rise from.
uint32_t floors_split(const floor_grid *self, float tops[MAX_STOREYS]) {
    double counts[HEIGHT_BINS] = {0}, total = count_by_height(self, counts);
    bool is_split[HEIGHT_BINS] = {false};
    for (uint32_t made = 1; made < MAX_STOREYS; made++) {
        double gains[HEIGHT_BINS] = {0};
        for (const column *each = self->columns; each < self->columns + (size_t)self->width * self->height; each++)
            for (uint32_t i = 1; i < each->count; i++) {
                uint32_t low = bin_of(self, each->floors[i]), high = bin_of(self, each->floors[i - 1]);
                for (uint32_t bin = memchr(is_split + low, true, high - low) ? high : low; bin < high; bin++)
                    gains[bin]++;
            }
        uint32_t best = 0;
        for (uint32_t bin = 0; bin < HEIGHT_BINS; bin++)
            best = gains[bin] >= gains[best] ? bin : best;
        if (gains[best] <= WORTH_A_PANEL * total)
            break;
        is_split[best] = true;
    }
    uint32_t count = 0;
    for (uint32_t bin = 0; bin < HEIGHT_BINS; bin++)
        if (is_split[bin])
            tops[count++] = top_of_bin(self, bin);
    tops[count] = INFINITY;
    return count + 1;
}

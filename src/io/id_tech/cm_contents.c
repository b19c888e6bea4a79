// What a polygon of id Tech 4 blocks.
#include "io/id_tech/cm.h"
#include <math.h>

// Whether a folder of the path, or its last name, starts with the word.
static bool has_word(token path, const char *word) {
    for (size_t at = 0; at < path.length; at++) {
        size_t matched = 0;
        if (at && path.text[at - 1] != '/' && path.text[at - 1] != '\\')
            continue;
        for (; word[matched] && at + matched < path.length; matched++) {
            char letter = path.text[at + matched];
            if ((letter == '\\' ? '/' : letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter) != word[matched])
                break;
        }
        if (!word[matched])
            return true;
    }
    return false;
}

bool vl_is_collision_material(token material) {
    return has_word(material, "common/collision") || has_word(material, "tdm_collision");
}

uint32_t vl_guess_contents(token material) {
    static const struct {
        const char *start;
        uint32_t contents;
    } kinds[] = {{"monster_clip", MONSTER_CLIP},
                 {"monsterclip", MONSTER_CLIP},
                 {"player_clip", PLAYER_CLIP},
                 {"playerclip", PLAYER_CLIP},
                 {"moveable_clip", MOVEABLE_CLIP},
                 {"moveableclip", MOVEABLE_CLIP},
                 {"ik_clip", IK_CLIP},
                 {"ikclip", IK_CLIP},
                 {"full_clip", SOLID | PLAYER_CLIP | MONSTER_CLIP | MOVEABLE_CLIP},
                 {"common/clip", PLAYER_CLIP | MONSTER_CLIP},
                 {"common/ladder", PLAYER_CLIP | MONSTER_CLIP},
                 {"common/cushion", PLAYER_CLIP | MONSTER_CLIP},
                 {"common/trig", TRIGGER},
                 {"nodrawsolid", SOLID},
                 {"tdm_nodrawsolid", SOLID},
                 {"common/nodraw", 0},
                 {"common/shadow", 0},
                 {"editor/visportal", 0},
                 {"editor/aassolid", AAS_SOLID},
                 {"editor/aasobstacle", AAS_OBSTACLE},
                 {"decals/", 0},
                 {"glass", SOLID},
                 {"liquids/", WATER},
                 {"water_source/", WATER},
                 {"water/", WATER},
                 {"common/water", WATER}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (has_word(material, kinds[i].start))
            return kinds[i].contents;
    return vl_is_collision_material(material) ? SOLID : SOLID | OPAQUE;
}

uint32_t vl_contents_of_names(token names) {
    uint32_t contents = 0;
    for (size_t first = 0, end = 0; first < names.length; first = ++end) {
        while (end < names.length && names.text[end] != ',')
            end++;
        contents |= vl_io_contents_bits(GAME_ID_TECH_4, names.text + first, end - first);
    }
    return contents;
}

// The compiler welds vertices within 0.1 units, and the file rounds planes.
#define WELD 0.25f
#define SAME_DISTANCE 0.02f
#define SAME_NORMAL 1e-3f

typedef struct brush_side {
    float key; // The size of its plane's distance
    uint32_t plane, brush;
} brush_side;

static int by_key(const void *a, const void *b) {
    const brush_side *first = a, *second = b;
    return first->key != second->key ? ORDER(first->key, second->key) : ORDER(first->plane, second->plane);
}

static bool is_same_plane(volley_plane a, volley_plane b, float sign) {
    return fabsf(a.normal.x - sign * b.normal.x) + fabsf(a.normal.y - sign * b.normal.y) +
                   fabsf(a.normal.z - sign * b.normal.z) <
               SAME_NORMAL &&
           fabsf(a.distance - sign * b.distance) < SAME_DISTANCE;
}

static bool brush_holds(const cm_model *model, const volley_brush *brush, volley_bounds box, volley_vec3 p) {
    if (p.x < box.min.x - WELD || p.y < box.min.y - WELD || p.z < box.min.z - WELD || p.x > box.max.x + WELD ||
        p.y > box.max.y + WELD || p.z > box.max.z + WELD)
        return false;
    const volley_plane *planes = (const volley_plane *)model->planes.data + brush->first_plane;
    for (const volley_plane *each = planes; each < planes + brush->plane_count; each++)
        if (each->normal.x * p.x + each->normal.y * p.y + each->normal.z * p.z - each->distance > WELD)
            return false;
    return true;
}

static volley_vec3 middle_of(const cm_model *model, const level_triangle *fan, size_t count) {
    volley_vec3 sum = {0, 0, 0};
    for (size_t i = 0; i < 3 * count; i++) {
        volley_vec3 corner = ((const volley_vec3 *)model->vertices.data)[fan[i / 3].corners[i % 3]];
        sum = (volley_vec3){sum.x + corner.x, sum.y + corner.y, sum.z + corner.z};
    }
    return (volley_vec3){sum.x / (float)(3 * count), sum.y / (float)(3 * count), sum.z / (float)(3 * count)};
}

// Where brushes overlap, the one most like the material's name wins. A brush that faces the other way counts only if
// none faces this way, as for the back of a two-sided material. A patch has no brush, and keeps the guess.
static uint32_t contents_behind(const cm_model *model, const cm_polygon *polygon, const list *sorted,
                                const volley_bounds *bounds) {
    const brush_side *sides = sorted->data;
    const level_triangle *fan = (const level_triangle *)model->triangles.data + polygon->first_triangle;
    volley_vec3 middle = middle_of(model, fan, polygon->triangle_count);
    float key = fabsf(polygon->plane.distance);
    size_t low = 0;
    for (size_t high = sorted->count; low < high;)
        if (sides[(low + high) / 2].key < key - SAME_DISTANCE)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    uint32_t guess = fan->contents, best = guess ? guess : SOLID;
    for (int least = INT32_MAX; low < sorted->count && sides[low].key <= key + SAME_DISTANCE && least; low++) {
        const volley_brush *brush = (const volley_brush *)model->brushes.data + sides[low].brush;
        volley_plane plane = ((const volley_plane *)model->planes.data)[sides[low].plane];
        int cost = __builtin_popcount(brush->contents ^ guess) + (is_same_plane(plane, polygon->plane, 1) ? 0 : 64);
        if (cost < least && brush->contents && (cost < 64 || is_same_plane(plane, polygon->plane, -1)) &&
            brush_holds(model, brush, bounds[sides[low].brush], middle)) {
            least = cost;
            best = brush->contents;
        }
    }
    return best;
}

bool vl_take_brush_contents(loader *self, cm_model *model, const list *polygons, const volley_bounds *bounds) {
    list sorted = {0};
    brush_side *sides = vl_io_append(self, &sorted, model->planes.count, sizeof *sides);
    if (!sides)
        return false;
    for (uint32_t i = 0; i < model->brushes.count; i++) {
        const volley_brush *brush = (const volley_brush *)model->brushes.data + i;
        for (uint32_t plane = brush->first_plane; plane < brush->first_plane + brush->plane_count; plane++)
            sides[plane] = (brush_side){fabsf(((const volley_plane *)model->planes.data)[plane].distance), plane, i};
    }
    qsort(sides, sorted.count, sizeof *sides, by_key);
    for (size_t i = 0; i < polygons->count; i++) {
        const cm_polygon *each = (const cm_polygon *)polygons->data + i;
        uint32_t contents = contents_behind(model, each, &sorted, bounds);
        for (size_t k = 0; k < each->triangle_count; k++)
            ((level_triangle *)model->triangles.data)[each->first_triangle + k].contents = contents;
    }
    free(sides);
    return true;
}

// volley view: a picture of the collision world, one ray a pixel.
#include "support/output.h"
#include "support/session.h"
#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

typedef enum colouring { BY_OBJECT, BY_CONTENTS, BY_NORMAL, BY_AREA, BY_COST, COLOURINGS } colouring;
static const char *const colouring_names[COLOURINGS] = {"object", "contents", "normal", "area", "cost"};

typedef struct camera {
    session session;
    colouring colouring;
    uint32_t width, height;
    volley_vec3 eye, ahead, right, up;
    float reach, spread;
    volley_filter filter;
    volley_hit centre; // What the view direction meets
} camera;

static volley_vec3 plus(volley_vec3 a, volley_vec3 b, float times) {
    return (volley_vec3){a.x + b.x * times, a.y + b.y * times, a.z + b.z * times};
}
static float size_of(volley_vec3 v) {
    return hypotf(hypotf(v.x, v.y), v.z);
}
static volley_vec3 unit(volley_vec3 v) {
    return plus((volley_vec3){0, 0, 0}, v, 1 / size_of(v));
}
static volley_vec3 across(volley_vec3 a, volley_vec3 b) {
    return (volley_vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// A level's spawn point, or else the whole scene from above one corner.
static void aim(camera *self, const char *eye, const char *at, bool overview) {
    volley_view_info info = {.size = sizeof info};
    require(volley_view_get_info(self->session.view, &info), "the scene");
    volley_vec3 diagonal = info.object_count ? plus(info.bounds.max, info.bounds.min, -1) : (volley_vec3){1, 1, 1};
    volley_vec3 middle = info.object_count ? plus(info.bounds.min, diagonal, 0.5f) : (volley_vec3){0, 0, 0};
    if (eye || overview || !volley_scene_spawn(self->session.scene, &self->eye, &self->ahead)) {
        self->eye =
            eye ? point_option("--eye", eye) : plus(middle, (volley_vec3){-0.4f, -0.55f, 0.45f}, size_of(diagonal));
        self->ahead = plus(middle, self->eye, -1);
    }
    if (at)
        self->ahead = plus(point_option("--at", at), self->eye, -1);
    if (!(size_of(self->ahead) > 0) && at)
        fail_usage("--at is the same point as the eye");
    self->ahead = size_of(self->ahead) > 0 ? unit(self->ahead) : (volley_vec3){1, 0, 0};
    self->right =
        unit(across(self->ahead, fabsf(self->ahead.z) > 0.999f ? (volley_vec3){0, 1, 0} : (volley_vec3){0, 0, 1}));
    self->up = across(self->right, self->ahead);
    self->reach = fminf(size_of(diagonal) + size_of(plus(middle, self->eye, -1)), VOLLEY_MAX_COORDINATE / 2);
}

static volley_ray ray_through(const camera *self, float x, float y) {
    volley_vec3 way = unit(plus(plus(self->ahead, self->right, x * self->spread), self->up, y * self->spread));
    return (volley_ray){self->eye, plus(self->eye, way, self->reach), 0, self->filter};
}

// Pale colours that differ between neighbouring numbers, and are never the highlight's orange.
static volley_vec3 colour_of_number(uint32_t number) {
    float hue = 2.4f * (float)(number % 4093);
    return (volley_vec3){0.62f + 0.16f * sinf(hue), 0.72f + 0.2f * sinf(hue + 2.1f), 0.76f + 0.2f * sinf(hue + 4.2f)};
}

static volley_vec3 colour_of_cost(const camera *self, const volley_ray *ray) {
    volley_account account = {.size = sizeof account};
    volley_sweep sweep = {ray->start, ray->end, 0, ray->filter};
    require(volley_explain(self->session.view, &sweep, sizeof sweep, &account, NULL, 0, 0), "explaining");
    float heat = log2f(1 + (float)(account.nodes + account.narrow_tests)) / 2;
    return (volley_vec3){heat - 0.6f, heat - 1.6f, heat < 1.2f ? heat / 2 : fabsf(heat - 2.2f) * 0.6f};
}

static volley_vec3 shade(const camera *self, const volley_ray *ray, const volley_hit *hit) {
    volley_vec3 n = hit->normal,
                base = colour_of_number(self->colouring == BY_CONTENTS ? hit->contents % 4093 + hit->contents / 4093
                                                                       : hit->object.index);
    volley_area area;
    if (self->colouring == BY_COST)
        return colour_of_cost(self, ray);
    if (hit->outcome != VOLLEY_HIT)
        return (volley_vec3){0.1f, 0.12f, 0.16f};
    if (self->colouring == BY_NORMAL)
        return plus((volley_vec3){0.5f, 0.5f, 0.5f}, n, 0.5f);
    if (self->colouring == BY_AREA) {
        volley_vec3 before = plus(hit->point, n, 1e-4f * self->reach);
        require(volley_areas_locate(volley_scene_areas(self->session.scene), 1, VOLLEY_REPEAT(&before), &area),
                "locating");
        base = area.index == VOLLEY_NO_AREA ? (volley_vec3){0.3f, 0.3f, 0.3f} : colour_of_number(area.index);
    }
    float light = (0.68f + 0.14f * n.x - 0.2f * n.y + 0.3f * n.z) * (1 - 0.5f * sqrtf(hit->fraction));
    return plus((volley_vec3){0, 0, 0}, base, 1.25f * light);
}

// All of a level would be too much to highlight, so of that only the primitive is.
static bool is_highlighted(const camera *self, const volley_hit *hit) {
    volley_object_desc desc = {.size = sizeof desc};
    if (self->centre.outcome != VOLLEY_HIT || hit->outcome != VOLLEY_HIT ||
        hit->object.index != self->centre.object.index)
        return false;
    require(volley_view_get_object(self->session.view, hit->object, &desc), "the object");
    return !(desc.flags & VOLLEY_OBJECT_LEVEL) || hit->primitive == self->centre.primitive;
}

static void render_row(const camera *self, uint32_t y, uint8_t *pixels) {
    volley_ray *rays = allocate(self->width, sizeof *rays);
    volley_hit *hits = allocate(self->width, sizeof *hits);
    float half = (float)self->width / 2, up = (float)self->height / 2 - (float)y - 0.5f;
    for (uint32_t x = 0; x < self->width; x++)
        rays[x] = ray_through(self, ((float)x + 0.5f - half) / half, up / half);
    volley_query query = volley_closest_rays(rays, self->width, hits);
    require(volley_run(self->session.view, &query), "tracing");
    for (uint32_t x = 0; x < self->width; x++) {
        volley_vec3 colour = shade(self, &rays[x], &hits[x]);
        float side = fabsf((float)x + 0.5f - half);
        if (is_highlighted(self, &hits[x]))
            colour = plus((volley_vec3){0.7f, 0.3f, 0}, colour, 0.35f);
        if (fminf(side, fabsf(up)) < 1 && fmaxf(side, fabsf(up)) < 7)
            colour = (volley_vec3){1, 1, 1};
        const float parts[3] = {colour.x, colour.y, colour.z};
        for (int i = 0; i < 3; i++)
            *pixels++ = (uint8_t)lrintf(255 * fminf(fmaxf(parts[i], 0), 1));
    }
    free(rays);
    free(hits);
}

static void write_picture(const camera *self) {
    uint8_t *pixels = allocate((size_t)self->width * self->height, 3);
#pragma omp parallel for schedule(dynamic) num_threads((int)self->session.threads)
    for (uint32_t y = 0; y < self->height; y++)
        render_row(self, y, pixels + (size_t)3 * self->width * y);
    png_image image = {
        .version = PNG_IMAGE_VERSION, .width = self->width, .height = self->height, .format = PNG_FORMAT_RGB};
    if (!png_image_write_to_stdio(&image, output_open(self->session.output), 0, pixels, 0, NULL))
        fail("cannot write %s: %s", self->session.output, image.message);
    output_close();
    free(pixels);
}

static int run(const command *command, int argc, char **argv) {
    camera self = {.colouring = BY_OBJECT};
    const char *eye = NULL, *at = NULL, *colour = "object", *width = NULL, *height = NULL, *fov = NULL;
    bool overview = false;
    const option options[] = {{"--eye", .value = &eye},
                              {"--at", .value = &at},
                              {"--colour", .value = &colour},
                              {"--color", .value = &colour},
                              {"--width", .value = &width},
                              {"--height", .value = &height},
                              {"--fov", .value = &fov},
                              {"--overview", .flag = &overview},
                              {"--mask", .value = &self.session.mask_text},
                              {0}};
    (void)session_parse(&self.session, command, argc, argv, options, 1, 1);
    while (self.colouring < COLOURINGS && strcmp(colour, colouring_names[self.colouring]) != 0)
        self.colouring++;
    if (self.colouring == COLOURINGS)
        fail_usage("--colour needs object, contents, normal, area or cost, not '%s'", colour);
    if (!self.session.output)
        fail_usage("view needs -o FILE for the PNG");
    self.width = (uint32_t)whole_option("--width", width, 960, 1, 16384);
    self.height = (uint32_t)whole_option("--height", height, 540, 1, 16384);
    self.spread = tanf((float)whole_option("--fov", fov, 80, 1, 179) * (float)M_PI / 360);
    self.session.wants_areas = self.colouring == BY_AREA;
    session_load(&self.session, argv[0]);
    aim(&self, eye, at, overview);
    self.filter = filter_for_mask(self.session.mask);
    self.filter.flags |= VOLLEY_SKIP_INSIDE;
    volley_ray ahead = ray_through(&self, 0, 0);
    self.centre = volley_trace_ray(self.session.view, &ahead);
    write_picture(&self);
    FILE *report = strcmp(self.session.output, "-") == 0 ? stderr : stdout;
    char name[LABEL_BYTES];
    (void)fprintf(report, "eye: %g,%g,%g\n", self.eye.x, self.eye.y, self.eye.z);
    if (self.centre.outcome == VOLLEY_HIT)
        (void)fprintf(report, "along the view: %s, primitive %u, at a distance of %g\n",
                      session_label(&self.session, self.centre.object, name), self.centre.primitive,
                      self.centre.fraction * self.reach);
    else
        (void)fprintf(report, "along the view: nothing\n");
    session_close(&self.session);
    return 0;
}

const command view_command = {"view", "Render the collision world to a PNG, and name what is along the view",
                              "Usage: volley view SCENE -o FILE.png [OPTIONS]\n\n"
                              "  --eye X,Y,Z    Default: a level's spawn point, or else an overview\n"
                              "  --at X,Y,Z     The point to look at\n"
                              "  --overview     Look from outside, even if there is a spawn point\n"
                              "  --colour KIND  object (the default), contents, normal, area, or cost: dark for a "
                              "cheap ray, bright for a dear one\n"
                              "  --width N, --height N, --fov DEGREES   Default: 960, 540, 80\n" MASK_HELP SESSION_HELP
                              "\nExample:\n  volley view level.bsp -o level.png --colour normal\n",
                              run};

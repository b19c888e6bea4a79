// volley view: a picture of the collision world.
#include "picture/camera.h"
#include "picture/floors.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const colouring_names[COLOURINGS] = {"surface", "object", "material", "contents",
                                                        "normal",  "area",   "cost"};

enum { LEAST_LEGEND_HEIGHT = 200 };

typedef struct view_options {
    const char *eye, *at, *cut;
    bool overview, no_crosshair, no_highlight, no_legend;
} view_options;

static void face(camera *self, volley_vec3 way) {
    self->ahead = vec3_length(way) > 0 ? vec3_unit(way) : (volley_vec3){1, 0, 0};
    self->right = vec3_unit(
        vec3_cross(self->ahead, fabsf(self->ahead.z) > 0.999f ? (volley_vec3){0, 1, 0} : (volley_vec3){0, 0, 1}));
    self->up = vec3_cross(self->right, self->ahead);
}

// Steps back along the view until the whole box is in the picture.
static void frame_box(camera *self, volley_bounds box, volley_vec3 way) {
    volley_vec3 middle = vec3_between(box.min, box.max, 0.5f);
    float back = 0, tall = self->spread * (float)self->height / (float)self->width;
    face(self, way);
    for (int corner = 0; corner < 8; corner++) {
        volley_vec3 offset =
            vec3_minus((volley_vec3){corner & 1 ? box.max.x : box.min.x, corner & 2 ? box.max.y : box.min.y,
                                     corner & 4 ? box.max.z : box.min.z},
                       middle);
        back = fmaxf(
            back, fmaxf(fabsf(vec3_dot(offset, self->right)) / self->spread, fabsf(vec3_dot(offset, self->up)) / tall) -
                      vec3_dot(offset, self->ahead));
    }
    self->eye = vec3_plus(middle, self->ahead, -1.04f * back);
}

// Indoors, it is cut away just above the spawn point and most of the floor.
static void frame_scene(camera *self, bool may_cut) {
    floor_grid floors;
    floors_find(&floors, &self->session, 0, 64);
    volley_bounds box = session_bounds(&self->session);
    if (floors.is_indoors && floors_exist(&floors)) {
        box = floors.bounds;
        volley_vec3 spawn = {0, 0, -INFINITY}, facing;
        (void)volley_scene_spawn(self->session.scene, &spawn, &facing);
        self->cut = may_cut ? fmaxf(floors_quantile(&floors, 0.8) + floors.person, spawn.z) : self->cut;
    }
    box.max.z = fmaxf(fminf(box.max.z, self->cut), box.min.z);
    free(floors.columns);
    bool is_deep = box.max.y - box.min.y > 1.2f * (box.max.x - box.min.x);
    frame_box(self, box, is_deep ? (volley_vec3){0.6f, 0.15f, -0.8f} : (volley_vec3){0.15f, 0.6f, -0.8f});
}

// From the side and above, with all that is higher than the trace cut away.
static void frame_trace(camera *self, const volley_sweep *sweep, bool may_cut) {
    volley_vec3 a = sweep->start, b = sweep->end, along = {b.x - a.x, b.y - a.y, 0};
    float margin = 0.06f * vec3_distance(a, b) + 2 * (sweep->volume.radius + vec3_length(sweep->volume.half_extents));
    margin = margin > 0 ? margin : self->reach / 100;
    along = vec3_length(along) > 0 ? vec3_unit(along) : (volley_vec3){1, 0, 0};
    self->cut = may_cut ? fmaxf(a.z, b.z) + margin : self->cut;
    frame_box(self,
              (volley_bounds){{fminf(a.x, b.x) - margin, fminf(a.y, b.y) - margin, fminf(a.z, b.z) - margin},
                              {fmaxf(a.x, b.x) + margin, fmaxf(a.y, b.y) + margin, fmaxf(a.z, b.z)}},
              (volley_vec3){0.3f * along.x - along.y, 0.3f * along.y + along.x, -0.9f});
}

static void aim(camera *self, const view_options *given) {
    volley_bounds bounds = session_bounds(&self->session);
    volley_vec3 middle = vec3_between(bounds.min, bounds.max, 0.5f), way;
    self->reach = vec3_distance(bounds.min, bounds.max);
    if (given->eye)
        face(self, vec3_minus(middle, self->eye = point_option("--eye", given->eye)));
    else if (session_names_trace(&self->session) && !given->overview &&
             isfinite(vec3_distance(self->session.traces->sweep.start, self->session.traces->sweep.end)))
        frame_trace(self, &self->session.traces->sweep, !given->cut);
    else if (!given->overview && volley_scene_spawn(self->session.scene, &self->eye, &way))
        face(self, way);
    else
        frame_scene(self, !given->cut);
    if (given->at && !(vec3_distance(point_option("--at", given->at), self->eye) > 0))
        fail_usage("--at is the same point as the eye");
    if (given->at)
        face(self, vec3_minus(point_option("--at", given->at), self->eye));
    self->reach = fminf(self->reach + vec3_distance(middle, self->eye), VOLLEY_MAX_COORDINATE / 2);
}

static void project(const camera *self, volley_vec3 point, double place[2]) {
    volley_vec3 offset = vec3_minus(point, self->eye);
    double zoom = self->width / (2.0 * self->spread * vec3_dot(offset, self->ahead));
    place[0] = self->width / 2.0 + zoom * vec3_dot(offset, self->right);
    place[1] = self->height / 2.0 - zoom * vec3_dot(offset, self->up);
}

// Only the part in front of the eye is drawn. It shows through everything.
static void draw_trace(const camera *self, const captured_trace *trace, const canvas *onto) {
    volley_vec3 a = trace->sweep.start, b = trace->sweep.end;
    float nearest = 1e-3f * self->usual_depth, from = vec3_dot(vec3_minus(a, self->eye), self->ahead) - nearest,
          to = vec3_dot(vec3_minus(b, self->eye), self->ahead) - nearest;
    double start[2], end[2];
    if (from < 0 && to < 0)
        return;
    project(self, from < 0 ? vec3_between(a, b, from / (from - to)) : a, start);
    project(self, to < 0 ? vec3_between(a, b, from / (from - to)) : b, end);
    pen_colour(onto, colour_of_hex(trace->outcome == VOLLEY_CLEAR ? CLEAR_TRACE : BLOCKED_TRACE),
               self->session.trace_count > 100 ? 0.35 : 1);
    draw_line(onto, start[0], start[1], end[0], end[1], self->session.trace_count > 100 ? 1 : 2);
    draw_dot(onto, start[0], start[1], 4);
}

static void write_picture(const camera *self, const view_options *given) {
    canvas picture;
    canvas_open(&picture, self->width, self->height);
    camera_render(self, &picture);
    canvas_begin_drawing(&picture);
    for (size_t i = 0; i < self->session.trace_count; i++)
        draw_trace(self, &self->session.traces[i], &picture);
    double x = self->width / 2.0, y = self->height / 2.0;
    for (int layer = 0; layer < 2 && !given->no_crosshair; layer++) {
        pen_colour(&picture, colour_of_hex(layer ? PAPER : INK), 1);
        draw_line(&picture, x - 6, y, x + 6, y, layer ? 1.5 : 3);
        draw_line(&picture, x, y - 6, x, y + 6, layer ? 1.5 : 3);
    }
    if (!given->no_legend && self->height >= LEAST_LEGEND_HEIGHT)
        camera_draw_legend(self, &picture);
    canvas_save(&picture, self->session.output);
}

static void read_options(camera *self, view_options *given, const command *command, int argc, char **argv) {
    const char *chosen = "surface", *width = NULL, *height = NULL, *fov = NULL;
    const option options[] = {{"--eye", .value = &given->eye},
                              {"--at", .value = &given->at},
                              {"--colour", .value = &chosen},
                              {"--color", .value = &chosen},
                              {"--width", .value = &width},
                              {"--height", .value = &height},
                              {"--fov", .value = &fov},
                              {"--overview", .flag = &given->overview},
                              {"--cut", .value = &given->cut},
                              {"--no-crosshair", .flag = &given->no_crosshair},
                              {"--no-highlight", .flag = &given->no_highlight},
                              {"--no-legend", .flag = &given->no_legend},
                              {"--mask", .value = &self->session.mask_text},
                              {0}};
    (void)session_parse(&self->session, command, argc, argv, options, 1, 1);
    while (self->colouring < COLOURINGS && strcmp(chosen, colouring_names[self->colouring]) != 0)
        self->colouring++;
    if (self->colouring == COLOURINGS)
        fail_usage("--colour needs surface, object, material, contents, normal, area or cost, not '%s'", chosen);
    if (!self->session.output)
        fail_usage("view needs -o FILE for the PNG");
    self->width = (uint32_t)whole_option("--width", width, 960, 1, 16384);
    self->height = (uint32_t)whole_option("--height", height, 540, 1, 16384);
    self->spread = tanf((float)whole_option("--fov", fov, 80, 1, 179) * DEGREE / 2);
    if (given->cut && strcmp(given->cut, "none") != 0)
        numbers_option("--cut", given->cut, 1, &self->cut);
    self->session.wants_areas = self->colouring == BY_AREA;
}

static int run(const command *command, int argc, char **argv) {
    camera self = {.session.takes_captures = true, .cut = INFINITY};
    view_options given = {NULL};
    read_options(&self, &given, command, argc, argv);
    session_load(&self.session, argv[0]);
    aim(&self, &given);
    // Where the cut goes through a solid, that is drawn dark.
    self.filter = filter_for_mask(self.session.mask);
    self.filter.flags |= self.eye.z > self.cut ? 0 : VOLLEY_SKIP_INSIDE;
    volley_ray ahead = camera_ray(&self, (float)self.width / 2, (float)self.height / 2);
    volley_hit centre = volley_trace_ray(self.session.view, &ahead);
    bool shows_trace = session_names_trace(&self.session);
    given.no_crosshair |= shows_trace;
    if (!given.no_highlight)
        self.highlight = shows_trace ? volley_trace_sweep(self.session.view, &self.session.traces->sweep) : centre;
    camera_survey(&self);
    write_picture(&self, &given);
    FILE *report = strcmp(self.session.output, "-") == 0 ? stderr : stdout;
    char name[LABEL_BYTES];
    (void)fprintf(report, "eye: %g,%g,%g\n", self.eye.x, self.eye.y, self.eye.z);
    if (centre.outcome == VOLLEY_CLEAR || centre.outcome == VOLLEY_INVALID)
        (void)fprintf(report, "along the view: nothing\n");
    else
        (void)fprintf(report, "along the view: %s, primitive %u, at a distance of %g\n",
                      session_label(&self.session, centre.object, name), centre.primitive,
                      vec3_distance(self.eye, vec3_between(ahead.start, ahead.end, centre.fraction)));
    free(self.models);
    free(self.categories);
    session_close(&self.session);
    return 0;
}

const command view_command = {
    "view", "Render the collision world to a PNG, and name what is along the view",
    "Usage: volley view SCENE -o FILE.png [OPTIONS]\n\n" CAPTURE_HELP
    "  --eye X,Y,Z    Default: a level's spawn point, or else an overview\n"
    "  --at X,Y,Z     The point to look at\n"
    "  --overview     Look from outside, even if there is a spawn point\n"
    "  --cut Z        Leave out what is above this height. Default: the roof of an overview; none keeps it\n"
    "  --colour KIND  surface (the default), object, material, contents, normal, area, or cost\n"
    "  --no-crosshair, --no-highlight, --no-legend\n"
    "  --width N, --height N, --fov DEGREES   Default: 960, 540, 80\n" MASK_HELP SESSION_HELP
    "\nExample:\n  volley view level.bsp -o level.png --overview --colour material\n",
    run};

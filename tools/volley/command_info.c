// volley info
#include "support/output.h"
#include "support/session.h"

#include <stdlib.h>

typedef struct shape_size {
    uintptr_t address;
    size_t bytes;
} shape_size;

static int by_address(const void *a, const void *b) {
    return (((const shape_size *)a)->address > ((const shape_size *)b)->address) -
           (((const shape_size *)a)->address < ((const shape_size *)b)->address);
}

// A shape that objects share counts once.
static size_t total_bytes(shape_size *sizes, size_t count) {
    size_t total = 0;
    qsort(sizes, count, sizeof *sizes, by_address);
    for (size_t i = 0; i < count; i++)
        total += i && sizes[i].address == sizes[i - 1].address ? 0 : sizes[i].bytes;
    return total;
}

static void describe_scene(const session *self, const char *path, FILE *to) {
    static const char *const kind_names[] = {"",      "spheres", "capsules",   "boxes",
                                             "hulls", "meshes",  "brush sets", "heightfields"};
    size_t kinds[8] = {0}, triangles = 0, brushes = 0, dropped = 0;
    shape_size *sizes = allocate(volley_scene_object_count(self->scene), sizeof *sizes);
    for (uint32_t index = 0; index < volley_scene_object_count(self->scene); index++) {
        volley_object_desc object = {.size = sizeof object};
        volley_shape_info shape = {.size = sizeof shape};
        require(volley_view_get_object(self->view, volley_scene_object(self->scene, index), &object), path);
        require(volley_shape_get_info(object.shape, &shape), path);
        kinds[shape.kind]++;
        triangles +=
            shape.kind == VOLLEY_SHAPE_MESH || shape.kind == VOLLEY_SHAPE_HEIGHTFIELD ? shape.primitive_count : 0;
        brushes += shape.kind == VOLLEY_SHAPE_BRUSHES ? shape.primitive_count : 0;
        dropped += shape.dropped_count;
        sizes[index] = (shape_size){(uintptr_t)object.shape, shape.bytes};
    }
    volley_view_info view = {.size = sizeof view};
    require(volley_view_get_info(self->view, &view), path);
    (void)fprintf(to, "scene: %s\nobjects: %zu\n", path, view.object_count);
    for (size_t kind = 1; kind < 8; kind++)
        if (kinds[kind])
            (void)fprintf(to, "  %s: %zu\n", kind_names[kind], kinds[kind]);
    (void)fprintf(to, "triangles: %zu\nbrushes: %zu\ndropped: %zu\n", triangles, brushes, dropped);
    (void)fprintf(to, "areas: %zu\n", volley_scene_area_count(self->scene));
    volley_vec3 low = view.bounds.min, high = view.bounds.max;
    if (view.object_count)
        (void)fprintf(to, "bounds: %.5g,%.5g,%.5g to %.5g,%.5g,%.5g\n", low.x, low.y, low.z, high.x, high.y, high.z);
    (void)fprintf(to, "memory: %zu bytes of shapes, %zu of the world\n",
                  total_bytes(sizes, volley_scene_object_count(self->scene)), view.bytes);
    free(sizes);
    for (size_t i = 0; volley_scene_note(self->scene, i); i++)
        (void)fprintf(to, "note: %s\n", volley_scene_note(self->scene, i));
}

static int run(const command *command, int argc, char **argv) {
    session self = {.wants_areas = true};
    int count = session_parse(&self, command, argc, argv, NULL, 0, 1);
    if (count)
        session_load(&self, argv[0]);
    FILE *to = output_open(self.output);
    (void)fprintf(to, "version: %s\ninstruction sets:", volley_version());
    for (volley_isa isa = VOLLEY_ISA_SCALAR; volley_isa_name(isa); isa++)
        if (volley_isa_available(isa))
            (void)fprintf(to, " %s", volley_isa_name(isa));
    (void)fprintf(to, "\nin use: %s\nworkers: %u\n", volley_isa_name(self.isa ? self.isa : volley_isa_best()),
                  self.threads);
    if (count)
        describe_scene(&self, argv[0], to);
    output_close();
    session_close(&self);
    return 0;
}

const command info_command = {
    "info", "Show the instruction sets and workers, and what a scene holds",
    "Usage: volley info [SCENE] [OPTIONS]\n\n" SESSION_HELP "\nExample:\n  volley info level.bsp\n", run};

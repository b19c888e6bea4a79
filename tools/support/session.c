#include "support/session.h"
#include "support/numbers.h"
#include "support/workers.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

int session_parse(session *self, const command *command, int argc, char **argv, const option *own, int least,
                  int most) {
    const char *up = "z", *height_scale = "1", *height_offset = "0";
    // The first null name ends the list.
    const option shared[] = {{"-o", .value = &self->output},
                             {"--output", .value = &self->output},
                             {"--threads", .value = &self->threads_text},
                             {"--isa", .value = &self->isa_text},
                             {"--world-only", .flag = &self->world_only},
                             {"--no-patches", .flag = &self->no_patches},
                             {"--up", .value = &up},
                             {"--height-scale", .value = &height_scale},
                             {"--height-offset", .value = &height_offset},
                             {self->takes_captures ? "--frame" : NULL, .value = &self->frame_text},
                             {"--request", .value = &self->request_text},
                             {"--observer", .value = &self->observer_text},
                             {"--target", .value = &self->target_text},
                             {"--point", .value = &self->point_text},
                             {0}};
    int count = parse_arguments(command, argc, argv, own, shared, least, most);
    self->threads = self->threads_text ? (uint32_t)whole_option("--threads", self->threads_text, 0, 1, 1024)
                                       : volley_default_thread_count();
    self->isa = isa_option(self->isa_text);
    self->y_up = strcasecmp(up, "y") == 0;
    if (!self->y_up && strcasecmp(up, "z") != 0)
        fail_usage("--up needs y or z, not '%s'", up);
    numbers_option("--height-scale", height_scale, 1, &self->height_scale);
    numbers_option("--height-offset", height_offset, 1, &self->height_offset);
    if (self->height_scale == 0)
        fail_usage("--height-scale cannot be 0");
    return count;
}

bool session_parse_mask(const session *self, const char *text, size_t length, uint32_t *mask) {
    uint64_t number;
    *mask = 0;
    if (parse_unsigned(text, length, &number)) {
        *mask = (uint32_t)number;
        return number <= UINT32_MAX;
    }
    for (size_t at = 0; at < length; at++) {
        char name[32] = "";
        for (size_t used = 0; at < length && !strchr(", +|", text[at]); at++)
            name[used < sizeof name - 1 ? used++ : used - 1] = text[at];
        uint32_t bits = strcasecmp(name, "all") == 0 ? UINT32_MAX : volley_scene_contents_bits(self->scene, name);
        if (*name && !bits)
            return false;
        *mask |= bits;
    }
    return *mask != 0;
}

static void load_scene(session *self, const char *path, const volley_world_desc *world) {
    if (self->frame_text || self->request_text || self->observer_text || self->target_text || self->point_text)
        fail_usage("--frame, --request, --observer, --target and --point need a capture, whose name ends in .vcap");
    volley_scene_desc desc = {sizeof desc, world,
                              (self->world_only ? VOLLEY_SCENE_WORLD_ONLY : 0) |
                                  (self->no_patches ? VOLLEY_SCENE_NO_PATCHES : 0) |
                                  (self->wants_areas ? VOLLEY_SCENE_AREAS : 0) | (self->y_up ? VOLLEY_SCENE_Y_UP : 0) |
                                  (self->builds_well ? VOLLEY_SCENE_HIGH_QUALITY : 0),
                              .height_scale = self->height_scale, .height_offset = self->height_offset};
    file_in_hand = path;
    char message[4096];
    if (volley_scene_load(path, &desc, &self->scene, message, sizeof message) != VOLLEY_OK)
        fail("%s", message);
    require(volley_world_acquire_view(volley_scene_world(self->scene), &self->view), path);
}

void session_load(session *self, const char *path) {
    volley_workers_desc workers = program_workers(self->threads);
    volley_world_desc world = {.size = sizeof world, .workers = &workers, .isa = self->isa};
    (is_capture_path(path) ? session_load_capture : load_scene)(self, path, &world);
    self->mask = self->scene ? VOLLEY_SOLID : UINT32_MAX;
    if (self->mask_text && !session_parse_mask(self, self->mask_text, strlen(self->mask_text), &self->mask))
        fail_usage("--mask needs a 32-bit number or this level's contents names, not '%s'", self->mask_text);
}

void session_close(session *self) {
    volley_view_release(self->view);
    volley_scene_destroy(self->scene);
    capture_close(&self->capture);
    free(self->traces);
}

volley_bounds session_bounds(const session *self) {
    volley_view_info info = {.size = sizeof info};
    require(volley_view_get_info(self->view, &info), "the scene");
    return info.object_count ? info.bounds : (volley_bounds){{0, 0, 0}, {1, 1, 1}};
}

uint32_t session_scene_index(const session *self, volley_object object) {
    volley_object_desc desc = {.size = sizeof desc};
    require(volley_view_get_object(self->view, object, &desc), "reading an object");
    return desc.key;
}

const char *session_label(const session *self, volley_object object, char label[LABEL_BYTES]) {
    const char *name = volley_scene_object_name(self->scene, object.index);
    volley_object_desc desc = {.size = sizeof desc};
    require(volley_view_get_object(self->view, object, &desc), "reading an object");
    if (name)
        (void)snprintf(label, LABEL_BYTES, "%s", name);
    else if (!self->scene)
        (void)snprintf(label, LABEL_BYTES, desc.entity ? "object %u (entity %u)" : "object %u", object.index,
                       desc.entity);
    else
        (void)snprintf(label, LABEL_BYTES, "object %u", session_scene_index(self, object));
    for (char *at = label; *at; at++)
        *at = (char)((unsigned char)*at < ' ' ? '?' : *at);
    return label;
}

void session_write_area(const session *self, volley_area area, text *to) {
    const char *name = volley_scene_area_name(self->scene, area.index);
    if (name)
        text_cell(to, name, strlen(name));
    else
        text_integer(to, area.index == VOLLEY_NO_AREA ? -1 : (int64_t)area.index);
}

void session_write_object(const session *self, volley_object object, text *to) {
    const char *name = volley_scene_object_name(self->scene, object.index);
    if (name)
        text_cell(to, name, strlen(name));
    else
        text_integer(to, session_scene_index(self, object));
}

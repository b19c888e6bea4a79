#include "embree/scene.h"
#include "support/program.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static embree_scene *open_scenes;

// Without the frequency level, Embree keeps to narrow vectors on some CPUs.
static RTCDevice open_device(const settings *settings, uint32_t threads) {
    char config[128];
    bool held = settings->isa == VOLLEY_ISA_AVX2 || settings->isa == VOLLEY_ISA_SSE2;
    (void)snprintf(config, sizeof config, "threads=%u,frequency_level=simd512%s%s", threads, held ? ",max_isa=" : "",
                   held ? volley_isa_name(settings->isa) : "");
    RTCDevice device = rtcNewDevice(config);
    if (!device)
        fail("Embree would not start with %s", config);
    return device;
}

static RTCScene new_scene(RTCDevice device, enum RTCBuildQuality quality, int kind) {
    RTCScene scene = rtcNewScene(device);
    rtcSetSceneBuildQuality(scene, quality);
    rtcSetSceneFlags(scene, kind & SCENE_ROBUST ? RTC_SCENE_FLAG_ROBUST : RTC_SCENE_FLAG_NONE);
    return scene;
}

// Only single rays come here, and every hit is accepted.
static void report_occluder(const struct RTCFilterFunctionNArguments *arguments) {
    occluder_report *report = (occluder_report *)arguments->context;
    const struct RTCHit *hit = (const struct RTCHit *)arguments->hit;
    report->instance = hit->instID[0];
    report->primitive = hit->primID;
}

static uint32_t attach(RTCScene scene, RTCGeometry geometry) {
    rtcCommitGeometry(geometry);
    uint32_t id = rtcAttachGeometry(scene, geometry);
    rtcReleaseGeometry(geometry);
    return id;
}

// Returns the buffer for the corners, which the caller fills before it commits the scene.
static volley_vec3 *attach_mesh(RTCDevice device, RTCScene scene, size_t triangle_count, int kind) {
    RTCGeometry mesh = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    volley_vec3 *corners = rtcSetNewGeometryBuffer(mesh, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, sizeof *corners,
                                                   3 * triangle_count);
    uint32_t *indices =
        rtcSetNewGeometryBuffer(mesh, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, 3 * sizeof *indices, triangle_count);
    if (!corners || !indices)
        fail("Embree has no room for %zu triangles", triangle_count);
    for (uint32_t i = 0; i < 3 * triangle_count; i++)
        indices[i] = i;
    if (kind & SCENE_REPORTING)
        rtcSetGeometryOccludedFilterFunction(mesh, report_occluder);
    (void)attach(scene, mesh);
    return corners;
}

static bool is_flattened(const embree_scene *self, size_t triangle) {
    return !self->models.count || self->models.of_object[self->level->owners[triangle]] == NO_MODEL;
}

static void attach_flattened(embree_scene *self) {
    const level *level = self->level;
    size_t count = 0;
    for (size_t i = 0; i < level->triangle_count; i++)
        count += is_flattened(self, i);
    if (!count)
        return;
    volley_vec3 *next = attach_mesh(self->device, self->scene, count, self->kind);
    self->corners = next;
    for (size_t i = 0; i < level->triangle_count; i++)
        if (is_flattened(self, i)) {
            memcpy(next, level->corners + 3 * i, 3 * sizeof *next);
            next += 3;
        }
}

static void attach_instance(embree_scene *self, const volley_object_desc *object, RTCScene model,
                            const volley_vec3 *corners) {
    placed_box transform = object_transform(object);
    float columns[4][3];
    for (int axis = 0; axis < 3; axis++) {
        for (int column = 0; column < 3; column++)
            columns[column][axis] = transform.rows[column][axis] * transform.half[column];
        columns[3][axis] = transform.centre[axis];
    }
    RTCGeometry instance = rtcNewGeometry(self->device, RTC_GEOMETRY_TYPE_INSTANCE);
    rtcSetGeometryInstancedScene(instance, model);
    rtcSetGeometryTransform(instance, 0, RTC_FORMAT_FLOAT3X4_COLUMN_MAJOR, columns);
    self->instances[attach(self->scene, instance)] = (embree_instance){transform, corners};
}

static void attach_instances(embree_scene *self) {
    const level_models *models = &self->models;
    RTCScene *scenes = allocate(models->count, sizeof(RTCScene));
    for (uint32_t i = 0; i < models->count; i++) {
        const triangle_soup *soup = &models->triangles[i];
        scenes[i] = new_scene(self->device, RTC_BUILD_QUALITY_HIGH, self->kind);
        memcpy(attach_mesh(self->device, scenes[i], soup->triangle_count, self->kind), soup->corners,
               3 * soup->triangle_count * sizeof *soup->corners);
        rtcCommitScene(scenes[i]);
    }
    self->instances = allocate((size_t)self->level->object_count + 1, sizeof *self->instances);
    for (uint32_t i = 0; i < self->level->object_count; i++) {
        uint32_t model = models->of_object[i];
        if (model != NO_MODEL)
            attach_instance(self, &self->level->objects[i], scenes[model], models->triangles[model].corners);
    }
    for (uint32_t i = 0; i < models->count; i++)
        rtcReleaseScene(scenes[i]);
    free(scenes);
}

embree_scene *embree_scene_acquire(const level *level, int kind, const settings *settings) {
    for (embree_scene *each = open_scenes; each; each = each->next)
        if (each->level == level && each->kind == kind && each->settings.threads == settings->threads &&
            each->settings.isa == settings->isa) {
            each->users++;
            return each;
        }
    level_models models = kind & SCENE_INSTANCED ? level_find_models(level) : (level_models){.count = 0};
    if ((kind & SCENE_INSTANCED) && !models.count) {
        level_models_free(&models);
        return NULL;
    }
    embree_scene *self = allocate(1, sizeof *self);
    *self = (embree_scene){open_device(settings, settings->threads),
                           .models = models,
                           .level = level,
                           .kind = kind,
                           .settings = *settings,
                           .users = 1,
                           .next = open_scenes};
    self->scene = new_scene(self->device, RTC_BUILD_QUALITY_HIGH, kind);
    attach_flattened(self);
    if (models.count)
        attach_instances(self);
    rtcCommitScene(self->scene);
    if (rtcGetDeviceError(self->device) != RTC_ERROR_NONE)
        fail("Embree could not build %s", level->name);
    return open_scenes = self;
}

void embree_scene_release(embree_scene *self) {
    if (--self->users)
        return;
    embree_scene **link = &open_scenes;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    rtcReleaseScene(self->scene);
    rtcReleaseDevice(self->device);
    level_models_free(&self->models);
    free(self->instances);
    free(self);
}

void embree_scene_triangle(const embree_scene *self, uint32_t instance, uint32_t primitive, volley_vec3 corners[3]) {
    if (instance == RTC_INVALID_GEOMETRY_ID) {
        memcpy(corners, self->corners + 3 * (size_t)primitive, 3 * sizeof *corners);
        return;
    }
    const embree_instance *placed = &self->instances[instance];
    for (size_t i = 0; i < 3; i++)
        corners[i] = transform_point(&placed->transform, placed->corners[3 * (size_t)primitive + i]);
}

static bool count_bytes(void *total, ssize_t bytes, bool after) {
    (void)after;
    atomic_fetch_add((atomic_llong *)total, bytes);
    return true;
}

// Its copies of the vertices and indices are not counted, since a user can share those with it.
build_cost embree_build_cost(const level *level, const settings *settings, bool high_quality) {
    atomic_llong bytes = 0;
    RTCDevice device = open_device(settings, 1);
    rtcSetDeviceMemoryMonitorFunction(device, count_bytes, &bytes);
    double began = seconds_now();
    RTCScene scene = new_scene(device, high_quality ? RTC_BUILD_QUALITY_HIGH : RTC_BUILD_QUALITY_MEDIUM, 0);
    memcpy(attach_mesh(device, scene, level->triangle_count, 0), level->corners,
           3 * level->triangle_count * sizeof(volley_vec3));
    rtcCommitScene(scene);
    build_cost cost = {seconds_now() - began,
                       (size_t)bytes - level->triangle_count * 3 * (sizeof(volley_vec3) + sizeof(uint32_t))};
    rtcReleaseScene(scene);
    rtcReleaseDevice(device);
    return cost;
}

// Embree in each of its modes. Levels get its best tree; boxes are user geometry in a scene of their own, traced
// second.
#include "engine.h"
#include "support/program.h"
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if HAS_EMBREE >= 4
#include <embree4/rtcore.h>
#define OCCLUDED(width, valid, scene, flags, rays)                                                                     \
    rtcOccluded##width(valid, scene, rays,                                                                             \
                       &(struct RTCOccludedArguments){flags, RTC_FEATURE_FLAG_ALL, NULL, NULL, NULL})
#define INTERSECT(width, valid, scene, flags, rays)                                                                    \
    rtcIntersect##width(valid, scene, rays,                                                                            \
                        &(struct RTCIntersectArguments){flags, RTC_FEATURE_FLAG_ALL, NULL, NULL, NULL})
#define OCCLUDED_ONE(scene, ray) rtcOccluded1(scene, ray, NULL)
#define INTERSECT_ONE(scene, ray) rtcIntersect1(scene, ray, NULL)
#define COHERENCE(coherent) ((coherent) ? RTC_RAY_QUERY_FLAG_COHERENT : RTC_RAY_QUERY_FLAG_INCOHERENT)
#else
#include <embree3/rtcore.h>
#define CONTEXT(flags) (&(struct RTCIntersectContext){flags, NULL, {RTC_INVALID_GEOMETRY_ID}})
#define OCCLUDED(width, valid, scene, flags, rays) rtcOccluded##width(valid, scene, CONTEXT(flags), rays)
#define INTERSECT(width, valid, scene, flags, rays) rtcIntersect##width(valid, scene, CONTEXT(flags), rays)
#define OCCLUDED_ONE(scene, ray) rtcOccluded1(scene, CONTEXT(COHERENCE(false)), ray)
#define INTERSECT_ONE(scene, ray) rtcIntersect1(scene, CONTEXT(COHERENCE(false)), ray)
#define COHERENCE(coherent) ((coherent) ? RTC_INTERSECT_CONTEXT_FLAG_COHERENT : RTC_INTERSECT_CONTEXT_FLAG_INCOHERENT)
#endif

enum { SINGLE = 1, EIGHT = 8, SIXTEEN = 16, WIDTH_BITS = 31, ROBUST = 32, COHERENT = 64, REBUILT = 128 };

typedef struct embree_state {
    const workload *work;
    int mode;
    uint32_t threads;
    RTCDevice device;
    RTCScene level, crowd;
    RTCGeometry geometry;
    placed_box *boxes;
    const segment *segments;
    answer *answers;
    uint32_t *neighbours;
} embree_state;

static RTCDevice open_device(const settings *settings, uint32_t threads, bool wide) {
    char config[128];
    bool held = settings->isa == VOLLEY_ISA_AVX2 || settings->isa == VOLLEY_ISA_SSE2;
    (void)snprintf(config, sizeof config, "threads=%u%s%s%s", threads, held ? ",max_isa=" : "",
                   held ? volley_isa_name(settings->isa) : "", wide ? ",frequency_level=simd512" : "");
    RTCDevice device = rtcNewDevice(config);
    if (!device)
        fail("Embree would not start with %s", config);
    return device;
}

static RTCScene build_level(RTCDevice device, const level *level, enum RTCBuildQuality quality, bool robust) {
    RTCScene scene = rtcNewScene(device);
    RTCGeometry mesh = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    size_t corners = 3 * level->triangle_count;
    memcpy(rtcSetNewGeometryBuffer(mesh, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, sizeof(volley_vec3), corners),
           level->corners, corners * sizeof(volley_vec3));
    uint32_t *indices = rtcSetNewGeometryBuffer(mesh, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, 3 * sizeof *indices,
                                                level->triangle_count);
    for (uint32_t i = 0; i < corners; i++)
        indices[i] = i;
    rtcSetSceneBuildQuality(scene, quality);
    rtcSetSceneFlags(scene, robust ? RTC_SCENE_FLAG_ROBUST : RTC_SCENE_FLAG_NONE);
    rtcCommitGeometry(mesh);
    rtcAttachGeometry(scene, mesh);
    rtcReleaseGeometry(mesh);
    rtcCommitScene(scene);
    return scene;
}

static void bound_box(const struct RTCBoundsFunctionArguments *arguments) {
    const placed_box *box = (const placed_box *)arguments->geometryUserPtr + arguments->primID;
    float reach[3];
    for (int axis = 0; axis < 3; axis++)
        reach[axis] = fabsf(box->rows[0][axis]) * box->half[0] + fabsf(box->rows[1][axis]) * box->half[1] +
                      fabsf(box->rows[2][axis]) * box->half[2];
    *arguments->bounds_o =
        (struct RTCBounds){box->centre[0] - reach[0], box->centre[1] - reach[1], box->centre[2] - reach[2], 0,
                           box->centre[0] + reach[0], box->centre[1] + reach[1], box->centre[2] + reach[2], 0};
}

// The boxes are only ever given single rays.
static void occlude_by_box(const struct RTCOccludedFunctionNArguments *arguments) {
    const placed_box *box = (const placed_box *)arguments->geometryUserPtr + arguments->primID;
    struct RTCRay *ray = (struct RTCRay *)arguments->ray;
    float enter = 0, leave = 1;
    for (int row = 0; row < 3; row++) {
        float from =
            along_row(box, row, ray->org_x - box->centre[0], ray->org_y - box->centre[1], ray->org_z - box->centre[2]);
        float inverse = 1 / along_row(box, row, ray->dir_x, ray->dir_y, ray->dir_z), middle = -from * inverse,
              half = box->half[row] * fabsf(inverse);
        enter = enter > middle - half ? enter : middle - half;
        leave = leave < middle + half ? leave : middle + half;
    }
    if (enter <= leave)
        ray->tfar = -INFINITY;
}

static void move_boxes(embree_state *self, uint32_t frame) {
    const pose *poses = frame_poses(self->work, frame);
    for (uint32_t i = 0; i < self->work->spec.box_count; i++)
        self->boxes[i] = place_box(poses[i], self->work->box_sizes[i]);
    rtcCommitGeometry(self->geometry);
    rtcCommitScene(self->crowd);
}

static void rewind_frames(void *state) {
    embree_state *self = state;
    if (!self->work->spec.box_count)
        return;
    if (self->crowd)
        rtcReleaseScene(self->crowd);
    self->crowd = rtcNewScene(self->device);
    self->geometry = rtcNewGeometry(self->device, RTC_GEOMETRY_TYPE_USER);
    if (boxes_move(self->work)) {
        rtcSetSceneFlags(self->crowd, RTC_SCENE_FLAG_DYNAMIC);
        rtcSetSceneBuildQuality(self->crowd, RTC_BUILD_QUALITY_LOW);
        rtcSetGeometryBuildQuality(self->geometry,
                                   self->mode & REBUILT ? RTC_BUILD_QUALITY_LOW : RTC_BUILD_QUALITY_REFIT);
    }
    rtcSetGeometryUserPrimitiveCount(self->geometry, self->work->spec.box_count);
    rtcSetGeometryUserData(self->geometry, self->boxes);
    rtcSetGeometryBoundsFunction(self->geometry, bound_box, NULL);
    rtcSetGeometryOccludedFunction(self->geometry, occlude_by_box);
    rtcAttachGeometry(self->crowd, self->geometry);
    rtcReleaseGeometry(self->geometry);
    move_boxes(self, 0);
}

static void *create(int mode, const workload *work, const settings *settings) {
    const workload_spec *spec = &work->spec;
    if (spec->job == SWEEPS || (spec->job == NEIGHBOURS && mode != SINGLE) || ((mode & REBUILT) && !boxes_move(work)) ||
        ((mode & COHERENT) && spec->pattern != PATTERN_SIGHT))
        return NULL;
    embree_state *self = allocate(1, sizeof *self);
    *self = (embree_state){work, mode, settings->threads,
                           .device = open_device(settings, settings->threads, (mode & WIDTH_BITS) == SIXTEEN)};
    self->level = build_level(self->device, work->level, RTC_BUILD_QUALITY_HIGH, mode & ROBUST);
    self->boxes = allocate(spec->box_count, sizeof *self->boxes);
    self->answers = allocate(spec->request_count, sizeof *self->answers);
    self->neighbours =
        allocate(spec->job == NEIGHBOURS ? spec->request_count : 0, NEIGHBOUR_ROOM * sizeof *self->neighbours);
    return self;
}

static struct RTCRay ray_of(segment s) {
    return (struct RTCRay){
        s.start.x, s.start.y,  s.start.z, 0, s.end.x - s.start.x, s.end.y - s.start.y, s.end.z - s.start.z, 0,
        1,         UINT32_MAX, 0,         0};
}

static void trace_singly(embree_state *self, uint32_t first, uint32_t end) {
    for (uint32_t i = first; i < end; i++) {
        struct RTCRayHit query;
        query.ray = ray_of(self->segments[i]);
        query.hit.geomID = RTC_INVALID_GEOMETRY_ID;
        if (self->work->spec.job == ANY_RAYS)
            OCCLUDED_ONE(self->level, &query.ray);
        else
            INTERSECT_ONE(self->level, &query);
        self->answers[i] = (answer){query.ray.tfar < 0 || query.hit.geomID != RTC_INVALID_GEOMETRY_ID, query.ray.tfar};
    }
}

#define DEFINE_PACKET_TRACER(width)                                                                                    \
    static void trace_packets_of_##width(embree_state *self, uint32_t first, uint32_t end) {                           \
        for (; first + (width) <= end; first += (width)) {                                                             \
            struct RTCRayHit##width query;                                                                             \
            _Alignas(64) int valid[width];                                                                             \
            for (uint32_t lane = 0; lane < (width); lane++) {                                                          \
                segment s = self->segments[first + lane];                                                              \
                query.ray.org_x[lane] = s.start.x;                                                                     \
                query.ray.org_y[lane] = s.start.y;                                                                     \
                query.ray.org_z[lane] = s.start.z;                                                                     \
                query.ray.dir_x[lane] = s.end.x - s.start.x;                                                           \
                query.ray.dir_y[lane] = s.end.y - s.start.y;                                                           \
                query.ray.dir_z[lane] = s.end.z - s.start.z;                                                           \
                query.ray.tnear[lane] = query.ray.time[lane] = 0;                                                      \
                query.ray.tfar[lane] = 1;                                                                              \
                query.ray.flags[lane] = 0;                                                                             \
                query.ray.mask[lane] = query.hit.geomID[lane] = RTC_INVALID_GEOMETRY_ID;                               \
                valid[lane] = -1;                                                                                      \
            }                                                                                                          \
            if (self->work->spec.job == ANY_RAYS)                                                                      \
                OCCLUDED(width, valid, self->level, COHERENCE(self->mode &COHERENT), &query.ray);                      \
            else                                                                                                       \
                INTERSECT(width, valid, self->level, COHERENCE(self->mode &COHERENT), &query);                         \
            for (uint32_t lane = 0; lane < (width); lane++)                                                            \
                self->answers[first + lane] =                                                                          \
                    (answer){(query.ray.tfar[lane] < 0) | (query.hit.geomID[lane] != RTC_INVALID_GEOMETRY_ID),         \
                             query.ray.tfar[lane]};                                                                    \
        }                                                                                                              \
        trace_singly(self, first, end);                                                                                \
    }

DEFINE_PACKET_TRACER(8)
DEFINE_PACKET_TRACER(16)

static void trace_range(void *state, uint32_t first, uint32_t end) {
    embree_state *self = state;
    int width = self->mode & WIDTH_BITS;
    (width == SINGLE ? trace_singly : width == EIGHT ? trace_packets_of_8 : trace_packets_of_16)(self, first, end);
    for (uint32_t i = first; self->crowd && i < end; i++)
        if (!self->answers[i].found) {
            struct RTCRay ray = ray_of(self->segments[i]);
            OCCLUDED_ONE(self->crowd, &ray);
            self->answers[i].found = ray.tfar < 0;
        }
}

typedef struct gathering {
    const placed_box *boxes;
    uint32_t *found, count;
} gathering;

static bool gather_box(struct RTCPointQueryFunctionArguments *arguments) {
    gathering *self = arguments->userPtr;
    const struct RTCPointQuery *query = arguments->query;
    self->found[self->count % NEIGHBOUR_ROOM] = arguments->primID;
    self->count +=
        box_is_within(&self->boxes[arguments->primID], (volley_vec3){query->x, query->y, query->z}, query->radius);
    return false;
}

static void search_range(void *state, uint32_t first, uint32_t end) {
    embree_state *self = state;
    for (uint32_t i = first; i < end; i++) {
        volley_vec3 centre = self->segments[i].start;
        struct RTCPointQuery query = {centre.x, centre.y, centre.z, 0, self->work->spec.radius};
        struct RTCPointQueryContext context;
        gathering found = {self->boxes, self->neighbours + (size_t)i * NEIGHBOUR_ROOM, 0};
        rtcInitPointQueryContext(&context);
        rtcPointQuery(self->crowd, &query, &context, gather_box, &found);
        self->answers[i] = (answer){found.count, 1};
    }
}

static void run_frame(void *state, uint32_t frame) {
    embree_state *self = state;
    if (boxes_move(self->work))
        move_boxes(self, frame);
    self->segments = frame_segments(self->work, frame);
    for_each_range(self->work->spec.request_count, self->threads,
                   self->work->spec.job == NEIGHBOURS ? search_range : trace_range, self);
}

static answer answer_of(const void *state, uint32_t request) {
    return ((const embree_state *)state)->answers[request];
}

static void destroy(void *state) {
    embree_state *self = state;
    if (self->crowd)
        rtcReleaseScene(self->crowd);
    rtcReleaseScene(self->level);
    rtcReleaseDevice(self->device);
    free(self->boxes);
    free(self->answers);
    free(self->neighbours);
    free(self);
}

#define MODE(name, mode)                                                                                               \
    { name, mode, create, rewind_frames, run_frame, answer_of, destroy }
const engine embree_engines[] = {MODE("embree-single", SINGLE),
                                 MODE("embree-robust", SINGLE | ROBUST),
                                 MODE("embree-8", EIGHT),
                                 MODE("embree-16", SIXTEEN),
                                 MODE("embree-16-coherent", SIXTEEN | COHERENT),
                                 MODE("embree-8-rebuilt", EIGHT | REBUILT),
                                 MODE("embree-16-rebuilt", SIXTEEN | REBUILT),
                                 {.name = NULL}};

static bool count_bytes(void *total, ssize_t bytes, bool after) {
    (void)after;
    atomic_fetch_add((atomic_llong *)total, bytes);
    return true;
}

// Its copies of the vertices and indices are not counted, since a user can share those with it.
build_cost embree_build_cost(const level *level, const settings *settings, bool high_quality) {
    atomic_llong bytes = 0;
    RTCDevice device = open_device(settings, 1, false);
    rtcSetDeviceMemoryMonitorFunction(device, count_bytes, &bytes);
    double began = seconds_now();
    RTCScene scene =
        build_level(device, level, high_quality ? RTC_BUILD_QUALITY_HIGH : RTC_BUILD_QUALITY_MEDIUM, false);
    build_cost cost = {seconds_now() - began,
                       (size_t)bytes - level->triangle_count * 3 * (sizeof(volley_vec3) + sizeof(uint32_t))};
    rtcReleaseScene(scene);
    rtcReleaseDevice(device);
    return cost;
}

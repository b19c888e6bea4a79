#include "embree/objects.h"

static void bound_box(const struct RTCBoundsFunctionArguments *arguments) {
    const placed_box *box = ((const embree_objects *)arguments->geometryUserPtr)->boxes + arguments->primID;
    float reach[3];
    for (int axis = 0; axis < 3; axis++)
        reach[axis] = fabsf(box->rows[0][axis]) * box->half[0] + fabsf(box->rows[1][axis]) * box->half[1] +
                      fabsf(box->rows[2][axis]) * box->half[2];
    *arguments->bounds_o =
        (struct RTCBounds){box->centre[0] - reach[0], box->centre[1] - reach[1], box->centre[2] - reach[2], 0,
                           box->centre[0] + reach[0], box->centre[1] + reach[1], box->centre[2] + reach[2], 0};
}

static inline float enter_box(const placed_box *box, volley_vec3 offset, volley_vec3 move) {
    float enter = 0, leave = INFINITY;
    for (int row = 0; row < 3; row++) {
        // The tiny addend keeps a move that is parallel to a slab from giving infinity minus infinity.
        float inverse = 1 / (along_row(box, row, move.x, move.y, move.z) + 0x1p-64f);
        float middle = -along_row(box, row, offset.x, offset.y, offset.z) * inverse,
              half = box->half[row] * fabsf(inverse);
        enter = enter > middle - half ? enter : middle - half;
        leave = leave < middle + half ? leave : middle + half;
    }
    return enter <= leave ? enter : INFINITY;
}

// The discriminant comes from a cross product, which does not cancel when the sphere is far away.
static inline float enter_sphere(float radius, volley_vec3 offset, volley_vec3 move) {
    float outside = vec3_dot(offset, offset) - radius * radius, closing = -vec3_dot(offset, move);
    if (outside <= 0)
        return 0;
    volley_vec3 across = vec3_cross(offset, move);
    float discriminant = vec3_dot(move, move) * radius * radius - vec3_dot(across, across);
    return closing > 0 && discriminant >= 0 ? outside / (closing + sqrtf(discriminant)) : INFINITY;
}

// Seen from above it is a circle. A ray that enters that circle above or below the axis can only meet that end's cap.
static inline float enter_capsule(const placed_box *box, volley_vec3 offset, volley_vec3 move) {
    float radius = box->half[0], half_axis = box->half[2] - radius;
    float enter = enter_sphere(radius, (volley_vec3){offset.x, offset.y, 0}, (volley_vec3){move.x, move.y, 0});
    if (isinf(enter))
        return enter;
    float height = offset.z + enter * move.z;
    offset.z -= height > 0 ? half_axis : -half_axis;
    return fabsf(height) <= half_axis ? enter : enter_sphere(radius, offset, move);
}

static inline float enter_object(const embree_objects *self, uint32_t object, volley_vec3 start, volley_vec3 move) {
    const placed_box *box = &self->boxes[object];
    volley_vec3 offset = {start.x - box->centre[0], start.y - box->centre[1], start.z - box->centre[2]};
    return is_capsule(self->work, object) ? enter_capsule(box, offset, move) : enter_box(box, offset, move);
}

float embree_objects_entry(const embree_objects *self, uint32_t object, segment path) {
    return enter_object(self, object, path.start, vec3_minus(path.end, path.start));
}

// Only single rays come here. A ray's ID names its answer on the way in, and its blocker on the way out.
static void occlude_by_object(const struct RTCOccludedFunctionNArguments *arguments) {
    const embree_objects *self = arguments->geometryUserPtr;
    const workload *work = self->work;
    struct RTCRay *ray = (struct RTCRay *)arguments->ray;
    uint32_t object = arguments->primID;
    if (object >= work->spec.box_count && (object == body_of(work, work->pairs[ray->id].observer) ||
                                           object == body_of(work, work->pairs[ray->id].target)))
        return;
    if (enter_object(self, object, (volley_vec3){ray->org_x, ray->org_y, ray->org_z},
                     (volley_vec3){ray->dir_x, ray->dir_y, ray->dir_z}) < ray->tfar) {
        ray->tfar = -INFINITY;
        ray->id = object;
    }
}

uint32_t embree_objects_blocker(const embree_objects *self, uint32_t answer_index, segment path, float t_max) {
    struct RTCRay ray = ray_of(path, t_max);
    ray.id = answer_index;
    OCCLUDED_ONE(self->scene, &ray);
    return ray.tfar < 0 ? ray.id : NO_OBJECT;
}

void embree_objects_move(embree_objects *self, uint32_t frame) {
    const pose *poses = frame_poses(self->work, frame);
    for (uint32_t i = 0; i < self->work->object_count; i++)
        self->boxes[i] = place_box(poses[i], self->work->sizes[i]);
    rtcCommitGeometry(self->geometry);
    rtcCommitScene(self->scene);
}

void embree_objects_release(embree_objects *self) {
    if (self->scene)
        rtcReleaseScene(self->scene);
    self->scene = NULL;
}

void embree_objects_reset(embree_objects *self, RTCDevice device, bool rebuilds) {
    embree_objects_release(self);
    if (!self->work->object_count)
        return;
    self->scene = rtcNewScene(device);
    self->geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_USER);
    if (objects_move(self->work)) {
        rtcSetSceneFlags(self->scene, RTC_SCENE_FLAG_DYNAMIC);
        rtcSetSceneBuildQuality(self->scene, RTC_BUILD_QUALITY_LOW);
        rtcSetGeometryBuildQuality(self->geometry, rebuilds ? RTC_BUILD_QUALITY_LOW : RTC_BUILD_QUALITY_REFIT);
    }
    rtcSetGeometryUserPrimitiveCount(self->geometry, self->work->object_count);
    rtcSetGeometryUserData(self->geometry, self);
    rtcSetGeometryBoundsFunction(self->geometry, bound_box, NULL);
    rtcSetGeometryOccludedFunction(self->geometry, occlude_by_object);
    rtcAttachGeometry(self->scene, self->geometry);
    rtcReleaseGeometry(self->geometry);
    embree_objects_move(self, 0);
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

uint32_t embree_objects_near(const embree_objects *self, volley_vec3 centre, uint32_t *found) {
    struct RTCPointQuery query = {centre.x, centre.y, centre.z, 0, self->work->spec.radius};
    struct RTCPointQueryContext context;
    gathering gathered = {self->boxes, found, 0};
    rtcInitPointQueryContext(&context);
    rtcPointQuery(self->scene, &query, &context, gather_box, &gathered);
    return gathered.count;
}

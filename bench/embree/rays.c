// Single rays and ray packets.
#include "embree/rays.h"

static void trace_singly(embree_rays *self, uint32_t first, uint32_t end) {
    for (uint32_t i = first; i < end; i++) {
        struct RTCRayHit query;
        query.ray = ray_of(self->segments[i], self->t_maxes[i]);
        query.hit.geomID = RTC_INVALID_GEOMETRY_ID;
        if (self->work->spec.job == ANY_RAYS)
            OCCLUDED_ONE(self->level->scene, &query.ray);
        else
            INTERSECT_ONE(self->level->scene, &query);
        self->answers[i] = (answer){query.ray.tfar < 0 || query.hit.geomID != RTC_INVALID_GEOMETRY_ID, query.ray.tfar};
    }
}

#define DEFINE_PACKET_TRACER(width)                                                                                    \
    static void trace_packets_of_##width(embree_rays *self, uint32_t first, uint32_t end) {                            \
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
                query.ray.tfar[lane] = self->t_maxes[first + lane];                                                    \
                query.ray.flags[lane] = 0;                                                                             \
                query.ray.mask[lane] = query.hit.geomID[lane] = RTC_INVALID_GEOMETRY_ID;                               \
                valid[lane] = -1;                                                                                      \
            }                                                                                                          \
            if (self->work->spec.job == ANY_RAYS)                                                                      \
                OCCLUDED(width, valid, self->level->scene, COHERENCE(self->coherent), &query.ray);                     \
            else                                                                                                       \
                INTERSECT(width, valid, self->level->scene, COHERENCE(self->coherent), &query);                        \
            for (uint32_t lane = 0; lane < (width); lane++)                                                            \
                self->answers[first + lane] =                                                                          \
                    (answer){(query.ray.tfar[lane] < 0) | (query.hit.geomID[lane] != RTC_INVALID_GEOMETRY_ID),         \
                             query.ray.tfar[lane]};                                                                    \
        }                                                                                                              \
        trace_singly(self, first, end);                                                                                \
    }

DEFINE_PACKET_TRACER(4)
DEFINE_PACKET_TRACER(8)
DEFINE_PACKET_TRACER(16)

void embree_trace(void *rays, uint32_t first, uint32_t end) {
    embree_rays *self = rays;
    if (has_trait(self->work, TRAIT_BODIES))
        for (uint32_t i = first; i < end; i++)
            self->t_maxes[i] = t_max_at_target(self, i);
    if (self->width == 16)
        trace_packets_of_16(self, first, end);
    else if (self->width == 8)
        trace_packets_of_8(self, first, end);
    else if (self->width == 4)
        trace_packets_of_4(self, first, end);
    else
        trace_singly(self, first, end);
    for (uint32_t i = first; self->objects.scene && i < end; i++)
        if (!self->answers[i].found)
            self->answers[i].found = embree_objects_blocker(&self->objects, answer_index(self, i), self->segments[i],
                                                            self->t_maxes[i]) != NO_OBJECT;
}

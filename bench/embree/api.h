// The calls that differ between Embree 3 and 4.
#ifndef VOLLEY_BENCH_EMBREE_API_H
#define VOLLEY_BENCH_EMBREE_API_H

#include "engine.h"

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
typedef struct RTCRayQueryContext query_context;
#define INIT_CONTEXT rtcInitRayQueryContext
#define OCCLUDED_WITH(scene, context, ray)                                                                             \
    rtcOccluded1(scene, ray,                                                                                           \
                 &(struct RTCOccludedArguments){COHERENCE(false), RTC_FEATURE_FLAG_ALL, context, NULL, NULL})
#else
#include <embree3/rtcore.h>
#define CONTEXT(flags) (&(struct RTCIntersectContext){flags, NULL, {RTC_INVALID_GEOMETRY_ID}})
#define OCCLUDED(width, valid, scene, flags, rays) rtcOccluded##width(valid, scene, CONTEXT(flags), rays)
#define INTERSECT(width, valid, scene, flags, rays) rtcIntersect##width(valid, scene, CONTEXT(flags), rays)
#define OCCLUDED_ONE(scene, ray) rtcOccluded1(scene, CONTEXT(COHERENCE(false)), ray)
#define INTERSECT_ONE(scene, ray) rtcIntersect1(scene, CONTEXT(COHERENCE(false)), ray)
#define COHERENCE(coherent) ((coherent) ? RTC_INTERSECT_CONTEXT_FLAG_COHERENT : RTC_INTERSECT_CONTEXT_FLAG_INCOHERENT)
typedef struct RTCIntersectContext query_context;
#define INIT_CONTEXT rtcInitIntersectContext
#define OCCLUDED_WITH(scene, context, ray) rtcOccluded1(scene, context, ray)
#endif

// The ray covers the share `t_max` of the segment.
static inline struct RTCRay ray_of(segment s, float t_max) {
    return (struct RTCRay){
        s.start.x, s.start.y,  s.start.z, 0, s.end.x - s.start.x, s.end.y - s.start.y, s.end.z - s.start.z, 0,
        t_max,     UINT32_MAX, 0,         0};
}

#endif

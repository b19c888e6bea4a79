// A level as an Embree scene, built at high quality, which has spatial splits.
#ifndef VOLLEY_BENCH_EMBREE_SCENE_H
#define VOLLEY_BENCH_EMBREE_SCENE_H

#include "embree/api.h"
#include "level/models.h"

enum {
    SCENE_ROBUST = 1,
    SCENE_INSTANCED = 2, // The level's models are instances. Otherwise everything is flattened
    SCENE_REPORTING = 4, // An any-hit ray must have an occluder_report as its context, which learns what blocked it
    SCENE_BITS = 7
};

typedef struct occluder_report {
    query_context context;
    uint32_t instance, primitive;
} occluder_report;

typedef struct embree_instance {
    placed_box transform;
    const volley_vec3 *corners; // Of its model
} embree_instance;

typedef struct embree_scene {
    RTCDevice device;
    RTCScene scene;
    const volley_vec3 *corners; // Of the triangles that are in no instance
    embree_instance *instances; // By geometry ID
    level_models models;

    const level *level;
    int kind; // SCENE_ bits
    settings settings;
    uint32_t users;
    struct embree_scene *next;
} embree_scene;

// Modes that ask for the same scene share it. Null if instances are asked for, and the level has no models.
embree_scene *embree_scene_acquire(const level *level, int kind, const settings *settings);
void embree_scene_release(embree_scene *self);

// The corners, in the world, of the triangle that a hit names.
void embree_scene_triangle(const embree_scene *self, uint32_t instance, uint32_t primitive, volley_vec3 corners[3]);

#endif

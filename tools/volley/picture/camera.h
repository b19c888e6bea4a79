// A picture of the collision world in perspective, lit by Volley's own rays.
#ifndef VOLLEY_VOLLEY_PICTURE_CAMERA_H
#define VOLLEY_VOLLEY_PICTURE_CAMERA_H

#include "picture/canvas.h"

typedef enum colouring {
    BY_SURFACE,
    BY_OBJECT,
    BY_MATERIAL,
    BY_CONTENTS,
    BY_NORMAL,
    BY_AREA,
    BY_COST,
    COLOURINGS
} colouring;

// What gets a colour of its own, such as one material.
typedef struct category {
    uint64_t key;
    volley_hit example;
    size_t count; // Of the survey's rays
} category;

typedef struct camera {
    session session;
    colouring colouring;
    uint32_t width, height;
    volley_vec3 eye, ahead, right, up;
    float reach, spread;
    float cut; // Nothing above it is drawn. INFINITY for no cut-away
    volley_filter filter;
    volley_hit highlight; // Its outcome is not VOLLEY_HIT if there is none

    // From a survey of the picture.
    volley_vec3 light; // A direction, or with `has_lamp` a position
    bool has_lamp;
    float usual_depth;
    uint32_t *models;     // For each object, the first index with its shape plus one; 0 if no other object has that
    category *categories; // The commonest first
    size_t category_count;
    ramp heat;
} camera;

// render.c. `x` and `y` are in pixels. The ray starts at the cut, if the eye is above that.
volley_ray camera_ray(const camera *self, float x, float y);
void camera_survey(camera *self);
void camera_render(const camera *self, const canvas *onto);

// colouring.c
void camera_find_categories(camera *self, const volley_hit *hits, size_t count);
colour camera_colour(const camera *self, const volley_ray *ray, const volley_hit *hit);
void camera_draw_legend(const camera *self, const canvas *onto);

#endif

// Both C and C++. It uses a part of Volley that needs each dependency.
#include <stdio.h>
#include <volley/volley.h>
#ifdef WITH_IO
#include <volley/io.h>
#endif

int main(void) {
    static const volley_vec3 corners[4] = {{4, -1, -1}, {4, 1, -1}, {4, 0, 1}, {5, 0, 0}};
    static volley_hull_desc hull;
    static volley_object_desc object;
    static volley_ray ray;
    volley_hit hit;
    hull.size = sizeof hull;
    hull.points = VOLLEY_ARRAY(corners);
    hull.point_count = 4;
    object.size = sizeof object;
    ray.end.x = 8;
    volley_query query = volley_closest_rays(&ray, 1, &hit);
    if (!volley_default_thread_count() || volley_shape_create_hull(NULL, &hull, &object.shape) ||
        volley_run_on_object(&object, &query))
        return 1;
    volley_shape_release(object.shape);
#ifdef WITH_IO
    volley_scene *scene;
    if (volley_scene_load("none.obj", NULL, &scene, NULL, 0) != VOLLEY_ERROR_FILE)
        return 1;
#endif
    printf("%s at %g\n", volley_outcome_name(hit.outcome), (double)hit.fraction);
    return 0;
}

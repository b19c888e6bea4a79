// Requests and results reach the library through untyped pointers, so abidiff would not see them in it.
#include <volley/volley.h>

typedef void every_request_and_result(volley_ray, volley_sweep, volley_motion, volley_flight, volley_position,
                                      volley_ball, volley_region, volley_hit, volley_hit_detail, volley_motion_result,
                                      volley_contact, volley_contents_result, volley_escape, volley_list,
                                      volley_neighbour, volley_brush, volley_outcome, volley_feature_kind);

void record_layouts(every_request_and_result *unused);
void record_layouts(every_request_and_result *unused) {
    (void)unused;
}

// A longer list would read as a changed function, so each release adds one of its own.
typedef void added_in_1_1(volley_move, volley_move_result, volley_touch, volley_raycasts, volley_raycast_hit,
                          volley_callback, volley_light_ray, volley_transmittance, volley_span, volley_shaft,
                          volley_grade, volley_encounter);

void record_layouts_1_1(added_in_1_1 *unused);
void record_layouts_1_1(added_in_1_1 *unused) {
    (void)unused;
}

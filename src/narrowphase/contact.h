// Where two bodies touch, and with what.
#ifndef VOLLEY_NARROWPHASE_CONTACT_H
#define VOLLEY_NARROWPHASE_CONTACT_H

#include "narrowphase/convex.h"

// A point on the target's surface where the shifted mover touches it, or comes closest along the normal.
vec vl_contact_point(const convex *mover, vec shift, const convex *target, vec normal);

// The vertex, edge or face of the core that lies farthest in a unit direction.
volley_feature vl_feature_towards(const convex *body, vec direction);

// Of the faces at a point of the surface, the unit normal that is most like `normal`.
vec vl_face_normal(const convex *body, vec point, vec normal);

// The material of that face of a brush, which has materials for its sides.
uint32_t vl_side_material(const hot_data *object, const polytope *solid, vec point, vec normal);

// The weights of a triangle's second and third corner.
void vl_barycentric(const convex *triangle, vec point, float weights[2]);

#endif

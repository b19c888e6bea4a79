// Lists of edits. Any thread can fill a list of its own at any time, also during a commit; one list has one user at a
// time.
//
// Each call takes `count` values from every array. If one of them is refused, the call changes nothing, its status
// names the cause, and volley_edits_failed_at gives the place.
#ifndef VOLLEY_EDITS_H
#define VOLLEY_EDITS_H

#include <volley/world.h>

VOLLEY_BEGIN_DECLARATIONS

/// An empty list for this world. It keeps the world's memory alive until it is destroyed.
VOLLEY_API volley_status volley_edits_create(volley_world *world, volley_edits **edits);

/// Clears the list and frees it. Null and the world's own list are ignored.
VOLLEY_API void volley_edits_destroy(volley_edits *edits);

/// Forgets every edit. The handles of the objects that it would have added become stale.
VOLLEY_API void volley_edits_clear(volley_edits *edits);

/// After a refused call, the index in its arrays. After a refused commit, the index among all the edits of this list.
/// SIZE_MAX if the list's last call or commit had no such fault.
VOLLEY_API size_t volley_edits_failed_at(const volley_edits *edits);

/// Adds objects from `descs` (volley_object_desc), and writes their handles to `objects` unless that is null.
/// Later edits can use the handles at once.
VOLLEY_API volley_status volley_edits_add(volley_edits *edits, size_t count, volley_array descs,
                                          volley_object *objects);

/// `objects` holds volley_object, here and below. Their handles become stale with the commit, and any edits of them
/// that are still waiting, such as a second removal, are dropped.
VOLLEY_API volley_status volley_edits_remove(volley_edits *edits, size_t count, volley_array objects);

/// volley_vec3 and volley_quat. Either can be VOLLEY_NO_ARRAY, which leaves that part of the poses as it is.
VOLLEY_API volley_status volley_edits_set_poses(volley_edits *edits, size_t count, volley_array objects,
                                                volley_array positions, volley_array rotations);

/// volley_vec3. An uneven scale for a sphere or capsule is refused here, or by the commit if the list also changes
/// shapes.
VOLLEY_API volley_status volley_edits_set_scales(volley_edits *edits, size_t count, volley_array objects,
                                                 volley_array scales);

/// volley_shape *. The objects keep their contents, so set those too if the new shapes' primitives have others.
VOLLEY_API volley_status volley_edits_set_shapes(volley_edits *edits, size_t count, volley_array objects,
                                                 volley_array shapes);

/// uint32_t. Here 0 means no contents, which no query finds.
VOLLEY_API volley_status volley_edits_set_contents(volley_edits *edits, size_t count, volley_array objects,
                                                   volley_array contents);

/// bool.
VOLLEY_API volley_status volley_edits_set_enabled(volley_edits *edits, size_t count, volley_array objects,
                                                  volley_array enabled);

/// volley_vec3.
VOLLEY_API volley_status volley_edits_set_velocities(volley_edits *edits, size_t count, volley_array objects,
                                                     volley_array velocities);

/// uint32_t: the owning entities.
VOLLEY_API volley_status volley_edits_set_owners(volley_edits *edits, size_t count, volley_array objects,
                                                 volley_array owners);

/// uint32_t: the entities that the objects are part of, or 0 for none.
VOLLEY_API volley_status volley_edits_set_entities(volley_edits *edits, size_t count, volley_array objects,
                                                   volley_array entities);

/// uint64_t: the `user` of each object's description.
VOLLEY_API volley_status volley_edits_set_user_data(volley_edits *edits, size_t count, volley_array objects,
                                                    volley_array user_data);

/// uint32_t: VOLLEY_OBJECT_ bits, which replace all that the objects had. Other bits are VOLLEY_ERROR_BAD_OPTION.
VOLLEY_API volley_status volley_edits_set_flags(volley_edits *edits, size_t count, volley_array objects,
                                                volley_array flags);

/// float, from 0 to VOLLEY_MAX_COORDINATE, for each unit of length.
VOLLEY_API volley_status volley_edits_set_densities(volley_edits *edits, size_t count, volley_array objects,
                                                    volley_array densities);

/// float, from 0 to 1.
VOLLEY_API volley_status volley_edits_set_opacities(volley_edits *edits, size_t count, volley_array objects,
                                                    volley_array opacities);

VOLLEY_END_DECLARATIONS

#endif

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
/// @param world The world.
/// @param edits Gets the list.
/// @return VOLLEY_OK, or why it failed.
/// @threads Any.
VOLLEY_API volley_status volley_edits_create(volley_world *world, volley_edits **edits);

/// Clears a list and frees it.
/// @param edits Null and the world's own list are ignored.
/// @threads The list's one user.
VOLLEY_API void volley_edits_destroy(volley_edits *edits);

/// Forgets every edit. The handles of the objects that it would have added become stale.
/// @param edits The list.
/// @threads The list's one user.
VOLLEY_API void volley_edits_clear(volley_edits *edits);

/// Finds the edit that was refused.
/// @param edits The list.
/// @return After a refused call, the index in its arrays. After a refused commit, the index among all the edits of this
///     list. SIZE_MAX if the list's last call or commit had no such fault.
/// @threads The list's one user.
VOLLEY_API size_t volley_edits_failed_at(const volley_edits *edits);

/// Adds objects. Later edits can use their handles at once.
/// @param edits The list.
/// @param count The number of objects.
/// @param descs volley_object_desc for each.
/// @param objects Room for `count` handles. May be null.
/// @return VOLLEY_OK, or why it failed.
/// @threads The list's one user.
VOLLEY_API volley_status volley_edits_add(volley_edits *edits, size_t count, volley_array descs,
                                          volley_object *objects);

/// Removes objects. Their handles become stale with the commit, and any edits of them that are still waiting, such as a
/// second removal, are dropped.
/// @param edits The list.
/// @param count The number of objects.
/// @param objects volley_object for each.
/// @return VOLLEY_OK, or why it failed.
/// @threads The list's one user.
VOLLEY_API volley_status volley_edits_remove(volley_edits *edits, size_t count, volley_array objects);

/// Moves and turns objects.
/// @param edits The list.
/// @param count The number of objects.
/// @param objects volley_object for each.
/// @param positions volley_vec3 for each, or VOLLEY_NO_ARRAY to leave them.
/// @param rotations volley_quat for each, or VOLLEY_NO_ARRAY to leave them.
/// @return VOLLEY_OK, or why it failed.
/// @threads The list's one user.
VOLLEY_API volley_status volley_edits_set_poses(volley_edits *edits, size_t count, volley_array objects,
                                                volley_array positions, volley_array rotations);

/// Scales objects. An uneven scale for a sphere or capsule is refused here, or by the commit if the list also changes
/// shapes.
/// @param edits The list.
/// @param count The number of objects.
/// @param objects volley_object for each.
/// @param scales volley_vec3 for each.
/// @return VOLLEY_OK, or why it failed.
/// @threads The list's one user.
VOLLEY_API volley_status volley_edits_set_scales(volley_edits *edits, size_t count, volley_array objects,
                                                 volley_array scales);

/// Gives objects other shapes. They keep their contents, so set those too if the new shapes' primitives have others.
/// @param edits The list.
/// @param count The number of objects.
/// @param objects volley_object for each.
/// @param shapes volley_shape * for each.
/// @return VOLLEY_OK, or why it failed.
/// @threads The list's one user.
VOLLEY_API volley_status volley_edits_set_shapes(volley_edits *edits, size_t count, volley_array objects,
                                                 volley_array shapes);

/// Changes the bits by which masks find objects.
/// @param edits The list.
/// @param count The number of objects.
/// @param objects volley_object for each.
/// @param contents uint32_t for each. Here 0 means no contents, which no query finds.
/// @return VOLLEY_OK, or why it failed.
/// @threads The list's one user.
VOLLEY_API volley_status volley_edits_set_contents(volley_edits *edits, size_t count, volley_array objects,
                                                   volley_array contents);

/// Enables objects, or hides them from every query.
/// @param edits The list.
/// @param count The number of objects.
/// @param objects volley_object for each.
/// @param enabled bool for each.
/// @return VOLLEY_OK, or why it failed.
/// @threads The list's one user.
VOLLEY_API volley_status volley_edits_set_enabled(volley_edits *edits, size_t count, volley_array objects,
                                                  volley_array enabled);

/// Sets the velocities that first-collision queries read.
/// @param edits The list.
/// @param count The number of objects.
/// @param objects volley_object for each.
/// @param velocities volley_vec3 for each, in units for each unit of time.
/// @return VOLLEY_OK, or why it failed.
/// @threads The list's one user.
VOLLEY_API volley_status volley_edits_set_velocities(volley_edits *edits, size_t count, volley_array objects,
                                                     volley_array velocities);

/// Sets the entities that own objects.
/// @param edits The list.
/// @param count The number of objects.
/// @param objects volley_object for each.
/// @param owners uint32_t for each, or 0 for none.
/// @return VOLLEY_OK, or why it failed.
/// @threads The list's one user.
VOLLEY_API volley_status volley_edits_set_owners(volley_edits *edits, size_t count, volley_array objects,
                                                 volley_array owners);

/// Sets the entities that objects are part of.
/// @param edits The list.
/// @param count The number of objects.
/// @param objects volley_object for each.
/// @param entities uint32_t for each, or 0 for none.
/// @return VOLLEY_OK, or why it failed.
/// @threads The list's one user.
VOLLEY_API volley_status volley_edits_set_entities(volley_edits *edits, size_t count, volley_array objects,
                                                   volley_array entities);

/// Sets the `user` of objects' descriptions.
/// @param edits The list.
/// @param count The number of objects.
/// @param objects volley_object for each.
/// @param user_data uint64_t for each.
/// @return VOLLEY_OK, or why it failed.
/// @threads The list's one user.
VOLLEY_API volley_status volley_edits_set_user_data(volley_edits *edits, size_t count, volley_array objects,
                                                    volley_array user_data);

/// Replaces all the flags of objects.
/// @param edits The list.
/// @param count The number of objects.
/// @param objects volley_object for each.
/// @param flags uint32_t for each: VOLLEY_OBJECT_ bits.
/// @return VOLLEY_OK, or why it failed.
/// @threads The list's one user.
VOLLEY_API volley_status volley_edits_set_flags(volley_edits *edits, size_t count, volley_array objects,
                                                volley_array flags);

/// Sets how much objects dim what passes through them.
/// @param edits The list.
/// @param count The number of objects.
/// @param objects volley_object for each.
/// @param densities float for each, 0 or more, for each unit of length.
/// @return VOLLEY_OK, or why it failed.
/// @threads The list's one user.
VOLLEY_API volley_status volley_edits_set_densities(volley_edits *edits, size_t count, volley_array objects,
                                                    volley_array densities);

/// Sets the share of light that each crossing of objects' surfaces stops.
/// @param edits The list.
/// @param count The number of objects.
/// @param objects volley_object for each.
/// @param opacities float for each, from 0 to 1.
/// @return VOLLEY_OK, or why it failed.
/// @threads The list's one user.
VOLLEY_API volley_status volley_edits_set_opacities(volley_edits *edits, size_t count, volley_array objects,
                                                    volley_array opacities);

VOLLEY_END_DECLARATIONS

#endif

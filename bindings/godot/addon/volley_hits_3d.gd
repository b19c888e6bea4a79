class_name VolleyHits3D
extends RefCounted
## What a batch of rays or shape casts hit.
##
## Each array has one element for each cast. See [method VolleyWorld3D.intersect_rays].

## The share of the way that each cast made: 1 if it hit nothing, and 0 if it was not valid.
var fractions := PackedFloat32Array()
## Each point of contact, or where the cast ended if it hit nothing.
var positions := PackedVector3Array()
## The normal at each contact, or zero.
var normals := PackedVector3Array()
## Where each cast stopped: just short of the contact, so that another can start there.
var stops := PackedVector3Array()
## The instance id of each body, [GridMap] or [CSGShape3D] that was hit, or 0.
var collider_ids := PackedInt64Array()
## The triangle of a [ConcavePolygonShape3D] that was hit, or -1 if nothing was.
var face_indices := PackedInt32Array()


## The number of casts.
func size() -> int:
	return fractions.size()


## Whether this cast hit anything.
func is_hit(index: int) -> bool:
	return collider_ids[index] != 0


## The node that this cast hit, or [code]null[/code] if there is none or it has been freed.
func get_collider(index: int) -> Node3D:
	return instance_from_id(collider_ids[index]) as Node3D if is_hit(index) else null

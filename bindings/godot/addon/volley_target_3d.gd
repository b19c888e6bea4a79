@tool
class_name VolleyTarget3D
extends "sight_node.gd"
## Something that a [VolleyObserver3D] can see.
##
## It is seen if any of its points is. It must be below a [VolleyWorld3D]. The [PhysicsBody3D]
## above it never hides it.

## An observer has caught sight of it.
signal spotted(observer: VolleyObserver3D)
## An observer has lost sight of it, or one of the two is leaving the tree.
signal lost(observer: VolleyObserver3D)

const _MOST_POINTS := 32

## Up to 32 points in its own space, such as head and feet.
@export var points := PackedVector3Array([Vector3.ZERO]):
	set(value):
		if value.size() > _MOST_POINTS:
			push_error("Volley: a target has at most %d points." % _MOST_POINTS)
			return
		points = value
		_update()
## The teams that it is in.
@export_flags("1", "2", "3", "4", "5", "6", "7", "8") var teams := 1:
	set(value):
		teams = value
		_update()


## The observers that saw it at the last update.
func get_observers() -> Array[VolleyObserver3D]:
	var observers: Array[VolleyObserver3D] = []
	observers.assign(_others.keys())
	return observers


func _update() -> void:
	if _world != null:
		_world._mirror.set_target(_id, get_instance_id(), _entity, teams if enabled else 0, points)


func _part_from(other: Node3D) -> void:
	(other as VolleyObserver3D)._set_sees(self, false)

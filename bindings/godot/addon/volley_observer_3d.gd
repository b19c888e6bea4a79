@tool
class_name VolleyObserver3D
extends "sight_node.gd"
## An eye, which tells when a [VolleyTarget3D] comes into sight or goes out of it.
##
## It looks along its -Z axis, as a camera does, and must be below a [VolleyWorld3D]. The
## [PhysicsBody3D] above it never blocks its sight, and it never sees that body's own targets.

## A target has come into sight.
signal target_spotted(target: VolleyTarget3D)
## A target has gone out of sight, or one of the two is leaving the tree.
signal target_lost(target: VolleyTarget3D)

## How far it sees.
@export_range(0.01, 200.0, 0.01, "or_greater", "suffix:m") var sight_range := 20.0:
	set(value):
		sight_range = maxf(value, 0.01)
		_update()
## The full angle of its cone.
@export_range(1.0, 360.0, 0.1, "degrees") var fov := 90.0:
	set(value):
		fov = clampf(value, 1.0, 360.0)
		_update()
## The full angle from below to above, which makes [member fov] the angle across. With 0 the cone
## is round.
@export_range(0.0, 180.0, 0.1, "degrees") var vertical_fov := 0.0:
	set(value):
		vertical_fov = clampf(value, 0.0, 180.0)
		_update()
## Within this distance it sees all around.
@export_range(0.0, 20.0, 0.01, "or_greater", "suffix:m") var near_range := 0.0:
	set(value):
		near_range = maxf(value, 0.0)
		_update()
## It looks for targets that are in any of these teams.
@export_flags("1", "2", "3", "4", "5", "6", "7", "8") var teams := 1:
	set(value):
		teams = value
		_update()
## The layers that block its sight. With none, all do.
@export_flags_3d_physics var collision_mask := 1:
	set(value):
		collision_mask = value
		_update()


## Whether it saw the target at the last update.
func can_see(target: VolleyTarget3D) -> bool:
	return _others.has(target)


## The targets that it saw at the last update.
func get_visible_targets() -> Array[VolleyTarget3D]:
	var targets: Array[VolleyTarget3D] = []
	targets.assign(_others.keys())
	return targets


func _update() -> void:
	if _world != null:
		_world._mirror.set_observer(
			_id,
			get_instance_id(),
			_entity,
			teams if enabled else 0,
			collision_mask,
			sight_range,
			deg_to_rad(fov),
			deg_to_rad(vertical_fov),
			near_range
		)


func _part_from(other: Node3D) -> void:
	_set_sees(other as VolleyTarget3D, false)


func _set_sees(target: VolleyTarget3D, sees: bool) -> void:
	if sees == _others.has(target):
		return
	if sees:
		_others[target] = true
		target._others[self] = true
	else:
		_others.erase(target)
		target._others.erase(self)
	(target_spotted if sees else target_lost).emit(target)
	# The handler may have freed it, or parted the two.
	if is_instance_valid(target) and sees == target._others.has(self):
		(target.spotted if sees else target.lost).emit(self)

@tool
extends Node3D
# What observers and targets share: each belongs to the VolleyWorld3D above it, and to a body.

## If it is off, the node takes no part in sight.
@export var enabled := true:
	set(value):
		enabled = value
		_update()

var _world: VolleyWorld3D
var _id := 0
var _entity := 0
# For an observer its targets, and for a target its observers.
var _others: Dictionary[Node3D, bool] = {}


func _notification(what: int) -> void:
	# Not _enter_tree and _exit_tree, which a user's script on the node would replace.
	if what == NOTIFICATION_ENTER_TREE and not Engine.is_editor_hint():
		_join()
	elif what == NOTIFICATION_EXIT_TREE and _world != null:
		_leave()


func _get_configuration_warnings() -> PackedStringArray:
	if VolleyWorld3D._above(self) == null:
		return ["This works only below a VolleyWorld3D, here or in the scene that this one is put in."]
	return []


func _join() -> void:
	_world = VolleyWorld3D._above(self)
	if _world == null:
		push_error("Volley: %s has no VolleyWorld3D above it." % get_path())
		return
	var body := get_parent()
	while body != _world and not body is PhysicsBody3D:
		body = body.get_parent()
	_entity = 0 if body == _world else _world.get_body_id(body)
	_id = _world._register(self)
	_update()


func _leave() -> void:
	_world._unregister(_id)
	_world = null
	while not _others.is_empty():
		_part_from(_others.keys()[0])


# These two are each kind's own.
func _update() -> void:
	pass


func _part_from(_other: Node3D) -> void:
	pass

@tool
class_name VolleyWorld3D
extends Node3D
## Answers batches of rays, shape casts and sight among the collision shapes below it.
##
## It mirrors the shapes of every [PhysicsBody3D], [GridMap] and [CSGShape3D] below it, and follows
## them as they move, enter, leave or are disabled. Areas block nothing. In each physics frame it
## also updates the [VolleyObserver3D] nodes below it. Call it from the main thread: it spreads its
## work over the [WorkerThreadPool] by itself.
## [codeblock]
## var clear := world.are_clear(eyes, targets)
## var hits := world.intersect_rays(muzzles, aims)
## if hits.is_hit(0):
##     print(hits.get_collider(0).name, " at ", hits.positions[0])
## [/codeblock]

const _Sources := preload("sources.gd")
const _ALL_LAYERS := 0xFFFFFFFF
const _MOST_WARNINGS := 12

## Sight is updated in one of so many physics frames. With 0, only [method update_sight] does it.
@export_range(0, 60) var sight_interval := 1

var _mirror := VolleyMirror.new()
var _sources := _Sources.new(_mirror)
var _synced_frame := -1
var _seers: Dictionary[int, Node3D] = {}
var _last_sight_id := 0


func _enter_tree() -> void:
	get_tree().node_added.connect(_on_node_added)
	get_tree().node_removed.connect(_on_node_removed)


func _exit_tree() -> void:
	get_tree().node_added.disconnect(_on_node_added)
	get_tree().node_removed.disconnect(_on_node_removed)


func _init() -> void:
	# After the nodes that move things.
	process_physics_priority = 100


func _physics_process(_delta: float) -> void:
	if Engine.is_editor_hint() or sight_interval == 0 or _seers.is_empty():
		return
	if Engine.get_physics_frames() % sight_interval == 0:
		update_sight()


## For each ray, 1 if nothing lies between its two points, and otherwise 0. This is the quickest
## query, most of all if the same rays come in the same order in every frame.[br]
## A ray passes through the shapes that it starts in. [param exclude] is empty, or has one value
## from [method get_body_id] for all rays, or one for each.
func are_clear(
	from: PackedVector3Array,
	to: PackedVector3Array,
	collision_mask: int = _ALL_LAYERS,
	exclude: PackedInt32Array = PackedInt32Array()
) -> PackedByteArray:
	var answers := PackedByteArray()
	if _prepare(from, to, exclude):
		_mirror.are_clear(from, to, collision_mask, exclude, answers)
	return answers


## The first thing that each ray hits. The arguments are as for [method are_clear].
func intersect_rays(
	from: PackedVector3Array,
	to: PackedVector3Array,
	collision_mask: int = _ALL_LAYERS,
	exclude: PackedInt32Array = PackedInt32Array()
) -> VolleyHits3D:
	return _cast(from, to, collision_mask, exclude, -1, Quaternion.IDENTITY, 0.0)


## The first thing that a convex [param shape] hits as it moves along each segment, turned by
## [param orientation]. It stops [param margin] short. The rest is as for [method are_clear].
func cast_shapes(
	shape: Shape3D,
	from: PackedVector3Array,
	to: PackedVector3Array,
	collision_mask: int = _ALL_LAYERS,
	exclude: PackedInt32Array = PackedInt32Array(),
	orientation: Quaternion = Quaternion.IDENTITY,
	margin: float = 0.0
) -> VolleyHits3D:
	if not _Sources.Shapes.is_convex(shape):
		push_error("Volley: only a box, sphere, capsule, cylinder or convex polygon can be cast.")
		return VolleyHits3D.new()
	var number := _sources.shapes.acquire(shape)
	var hits := VolleyHits3D.new()
	if number >= 0:
		hits = _cast(from, to, collision_mask, exclude, number, orientation, margin)
	else:
		push_error("Volley: the shape to cast has no volume.")
	_sources.shapes.release(shape)
	return hits


## The number that excludes a body from a cast. It holds while the body is in the tree.
func get_body_id(body: Node3D) -> int:
	return _sources.entity_of(body)


## Takes up what has changed. The first query of each frame does this by itself, so call it only
## for nodes that have moved since then.
func sync() -> void:
	_synced_frame = Engine.get_physics_frames() + Engine.get_process_frames()
	_sources.sync(is_inside_tree() and get_tree().paused)


## Reads a [GridMap]'s cells again. Godot does not tell of changes to them.
func refresh(grid_map: GridMap) -> void:
	_on_node_added(grid_map)


## Finds who sees whom now, and emits the signals of the observers and targets.
func update_sight() -> void:
	sync()
	var entered := PackedInt32Array()
	var left := PackedInt32Array()
	_mirror.update_sight(entered, left)
	_tell(left, false)
	_tell(entered, true)


# The nearest one above a node, or null.
static func _above(node: Node) -> VolleyWorld3D:
	var parent := node.get_parent()
	while parent != null and not parent is VolleyWorld3D:
		parent = parent.get_parent()
	return parent as VolleyWorld3D


func _get_configuration_warnings() -> PackedStringArray:
	var warnings := PackedStringArray()
	for node: Node in find_children("*", "Node3D", true, false):
		var loss := _describe_loss(node as Node3D)
		if loss != "" and warnings.size() < _MOST_WARNINGS:
			warnings.append("%s: %s." % [get_path_to(node), loss])
	return warnings


static func _describe_loss(node: Node3D) -> String:
	if node is SoftBody3D:
		return "a soft body is left out"
	var parts := _Sources.parts_of(node) if node.is_inside_tree() else []
	for i: int in range(0, parts.size(), 2):
		var placed: Transform3D = node.global_transform * parts[i + 1]
		var loss := _Sources.Shapes.describe_loss(parts[i], placed.basis)
		if loss != "":
			return loss
	return ""


func _on_node_added(node: Node) -> void:
	if node is Node3D and is_ancestor_of(node):
		_sources.add(node as Node3D)
		update_configuration_warnings()


func _on_node_removed(node: Node) -> void:
	if node is Node3D:
		_sources.remove(node as Node3D)


func _prepare(from: PackedVector3Array, to: PackedVector3Array, exclude: PackedInt32Array) -> bool:
	if from.size() != to.size():
		push_error("Volley: 'from' has %d points, and 'to' has %d." % [from.size(), to.size()])
		return false
	if exclude.size() > 1 and exclude.size() != from.size():
		push_error("Volley: 'exclude' needs one value, or one for each of %d casts." % from.size())
		return false
	var frame := Engine.get_physics_frames() + Engine.get_process_frames()
	if frame != _synced_frame or _sources.needs_sync():
		sync()
	return true


func _cast(
	from: PackedVector3Array,
	to: PackedVector3Array,
	collision_mask: int,
	exclude: PackedInt32Array,
	shape: int,
	orientation: Quaternion,
	margin: float
) -> VolleyHits3D:
	var hits := VolleyHits3D.new()
	if not _prepare(from, to, exclude):
		return hits
	var invalid: int = _mirror.cast(
		from,
		to,
		collision_mask,
		exclude,
		shape,
		Transform3D(Basis(orientation)),
		margin,
		hits.fractions,
		hits.positions,
		hits.normals,
		hits.stops,
		hits.collider_ids,
		hits.face_indices
	)
	if invalid > 0:
		push_error("Volley: %d casts have a negative margin, or a point out of range." % invalid)
	return hits


# An id is never used again, so what sight says of an old one finds no node.
func _register(seer: Node3D) -> int:
	_last_sight_id += 1
	_seers[_last_sight_id] = seer
	return _last_sight_id


func _unregister(id: int) -> void:
	_seers.erase(id)
	_mirror.forget_sight_id(id)


# A signal's handler may remove any node, so each pair is looked up when its turn comes.
func _tell(pairs: PackedInt32Array, sees: bool) -> void:
	for i: int in range(0, pairs.size(), 2):
		var observer := _seers.get(pairs[i]) as VolleyObserver3D
		var target := _seers.get(pairs[i + 1]) as VolleyTarget3D
		if observer != null and target != null:
			observer._set_sees(target, sees)

@tool
extends RefCounted
# The nodes below a VolleyWorld3D that have collision, and the shapes that each brings to the mirror.

const Shapes := preload("shapes.gd")

# The mirror has the same values.
enum Kind { SHAPE_NODE, POLYGON_NODE, GRID_MAP, CSG, NONE }


class Source:
	var place: int
	var shapes: Array[Shape3D] = []
	# What a polygon's or a CSG's shapes were made from.
	var stamp: Variant


var shapes: Shapes

var _mirror: VolleyMirror
var _sources: Dictionary[Node3D, Source] = {}
var _stale: Dictionary[Node3D, bool] = {}
var _stamped: Dictionary[Node3D, bool] = {}
var _free_places: Array[int] = []
var _entities: Dictionary[int, int] = {}
var _last_entity := 0
var _has_removals := false


func _init(mirror: VolleyMirror) -> void:
	_mirror = mirror
	shapes = Shapes.new(mirror)
	shapes.shape_changed.connect(_on_shape_changed)


static func kind_of(node: Node) -> Kind:
	if node.get_parent() is PhysicsBody3D and node is CollisionShape3D:
		return Kind.SHAPE_NODE
	if node.get_parent() is PhysicsBody3D and node is CollisionPolygon3D:
		return Kind.POLYGON_NODE
	if node is CSGShape3D and not node.get_parent() is CSGShape3D:
		return Kind.CSG
	return Kind.GRID_MAP if node is GridMap else Kind.NONE


# Each shape, followed by its transform within the node.
static func parts_of(node: Node3D) -> Array:
	var parts := []
	match kind_of(node):
		Kind.SHAPE_NODE:
			parts = [(node as CollisionShape3D).shape, Transform3D.IDENTITY]
		Kind.POLYGON_NODE:
			var body := node.get_parent() as PhysicsBody3D
			for owner_id: int in body.get_shape_owners():
				if body.shape_owner_get_owner(owner_id) == node:
					for i: int in body.shape_owner_get_shape_count(owner_id):
						parts += [body.shape_owner_get_shape(owner_id, i), Transform3D.IDENTITY]
		Kind.GRID_MAP:
			parts = _parts_of_grid(node as GridMap)
		Kind.CSG:
			var csg := node as CSGShape3D
			if csg.use_collision and not csg.get_meshes().is_empty():
				parts = [csg.bake_collision_shape(), Transform3D.IDENTITY]
	return [] if parts.is_empty() or parts[0] == null else parts


static func _parts_of_grid(grid: GridMap) -> Array:
	var parts := []
	if grid.mesh_library == null:
		return parts
	for item: int in grid.mesh_library.get_item_list():
		var own := grid.mesh_library.get_item_shapes(item)
		for cell: Vector3i in grid.get_used_cells_by_item(item):
			var basis := grid.get_cell_item_basis(cell).scaled(Vector3.ONE * grid.cell_scale)
			for i: int in range(0, own.size(), 2):
				if own[i] != null:
					parts.append(own[i])
					parts.append(Transform3D(basis, grid.map_to_local(cell)) * own[i + 1])
	return parts


# The number by which a body's shapes are passed, or 0 for no body.
func entity_of(body: Node) -> int:
	if body == null:
		return 0
	if not _entities.has(body.get_instance_id()):
		_last_entity += 1
		_entities[body.get_instance_id()] = _last_entity
	return _entities[body.get_instance_id()]


func needs_sync() -> bool:
	return _has_removals or not _stale.is_empty()


# Its shapes are read at the next sync, by when a script has set them.
func add(node: Node3D) -> void:
	if kind_of(node) != Kind.NONE:
		_stale[node] = true


func remove(node: Node3D) -> void:
	_entities.erase(node.get_instance_id())
	_stale.erase(node)
	_stamped.erase(node)
	if _sources.has(node):
		_drop(_sources[node])
		_sources.erase(node)


func sync(is_paused: bool) -> void:
	for node: Node3D in _stamped:
		if _stamp_of(node) != _sources[node].stamp:
			_stale[node] = true
	var reshaped := PackedInt64Array()
	_rebuild_stale()
	if _mirror.sync_sources(is_paused, reshaped) > 0:
		for id: int in reshaped:
			_stale[instance_from_id(id) as Node3D] = true
		_rebuild_stale()
		_mirror.sync_sources(is_paused, reshaped)
	_has_removals = false


static func _stamp_of(node: Node3D) -> Variant:
	if node is CollisionPolygon3D:
		return [(node as CollisionPolygon3D).polygon, (node as CollisionPolygon3D).depth]
	return [(node as CSGShape3D).use_collision, (node as CSGShape3D).get_meshes()]


func _on_shape_changed(shape: Shape3D) -> void:
	for node: Node3D in _sources:
		if _sources[node].shapes.has(shape):
			_stale[node] = true


func _drop(source: Source) -> void:
	_mirror.remove_source(source.place)
	_free_places.append(source.place)
	_has_removals = true
	for shape: Shape3D in source.shapes:
		shapes.release(shape)


func _rebuild_stale() -> void:
	for node: Node3D in _stale:
		# The old source goes last, so that the shapes which both have are not made again.
		var old: Source = _sources.get(node)
		_sources[node] = _build(node)
		if old != null:
			_drop(old)
	_stale.clear()


func _build(node: Node3D) -> Source:
	var source := Source.new()
	var kind := kind_of(node)
	var body: Node = node.get_parent() if kind <= Kind.POLYGON_NODE else node
	var parts := parts_of(node)
	var resource: int = parts[0].get_instance_id() if not parts.is_empty() else 0
	var stays := body == node or (body is StaticBody3D and not body is AnimatableBody3D)
	source.place = _sources.size() if _free_places.is_empty() else _free_places.pop_back()
	_mirror.add_source(
		source.place, node.get_instance_id(), body.get_instance_id(), resource, kind, entity_of(body)
	)
	for i: int in range(0, parts.size(), 2):
		source.shapes.append(parts[i])
		_mirror.add_part(source.place, shapes.acquire(parts[i]), parts[i + 1], stays)
	if kind == Kind.POLYGON_NODE or kind == Kind.CSG:
		source.stamp = _stamp_of(node)
		_stamped[node] = true
	return source

extends "suite.gd"
# Compares rays with Godot's own physics, among every kind of shape. Each difference must have a cause.

const ROUNDS := 5
const RAYS := 20000
const REACH := Vector3(16, 5, 16)
# Hits this close are the same. A prism's side is within 0.13% of its cylinder's radius.
const TOLERANCE := 0.004

var _bodies: Array[PhysicsBody3D] = []
var _terrain: PhysicsBody3D
var _causes: Dictionary[String, int] = {}


func _shape_of_kind(kind: int) -> Shape3D:
	var size := Vector3(1.6, 2.4, 1.6) + random_point(Vector3.ONE * 0.5)
	var shapes: Array[Shape3D] = [box(size), SphereShape3D.new(), CapsuleShape3D.new(), CylinderShape3D.new()]
	if kind in [1, 2, 3]:
		shapes[kind].set("radius", size.x / 2.0)
		shapes[kind].set("height", size.y + size.x)
	if kind < 4:
		return shapes[kind]
	var points := PackedVector3Array()
	for i: int in 12:
		points.append(random_point(size))
	if kind == 4:
		var hull := ConvexPolygonShape3D.new()
		hull.points = points
		return hull
	var mesh := ConcavePolygonShape3D.new()
	mesh.set_faces(points)
	mesh.backface_collision = kind == 5
	return mesh


func _scatter(body: PhysicsBody3D) -> void:
	var turn := Basis.from_euler(random_point(Vector3.ONE * PI))
	body.transform = Transform3D(turn * random.randf_range(0.6, 1.2), random_point(REACH))
	body.collision_layer = random.randi_range(1, 3)


func _add_some(count: int) -> void:
	for i: int in count:
		var shape := _shape_of_kind(i % 7)
		var body: PhysicsBody3D = CharacterBody3D.new() if i % 3 == 0 and i % 7 < 5 else null
		_bodies.append(add_body(shape, Vector3.ZERO, body))
		_scatter(_bodies.back())


func _add_level() -> void:
	var map := HeightMapShape3D.new()
	map.map_width = 33
	map.map_depth = 25
	var heights := PackedFloat32Array()
	for i: int in 33 * 25:
		heights.append(random.randf())
	map.map_data = heights
	_terrain = add_body(map, Vector3(1, -5, 2))

	var grid := GridMap.new()
	grid.mesh_library = MeshLibrary.new()
	grid.mesh_library.create_item(0)
	grid.mesh_library.set_item_mesh(0, BoxMesh.new())
	var shifted := Transform3D(Basis.IDENTITY, Vector3(0.3, 0, 0))
	grid.mesh_library.set_item_shapes(0, [box(Vector3(0.5, 1, 2)), shifted])
	for i: int in 24:
		grid.set_cell_item(Vector3i(random_point(REACH) / 2.0), 0, i)
	grid.rotation.y = 0.4
	world.add_child(grid)

	var wall := CSGBox3D.new()
	var hole := CSGSphere3D.new()
	wall.size = Vector3(8, 6, 1)
	wall.use_collision = true
	hole.radius = 2.0
	hole.operation = CSGShape3D.OPERATION_SUBTRACTION
	wall.add_child(hole)
	world.add_child(wall)

	var polygon := CollisionPolygon3D.new()
	polygon.polygon = [Vector2(0, 0), Vector2(4, 0), Vector2(1, 1), Vector2(0, 4)]
	add_body(null, Vector3(-6, 0, 6)).add_child(polygon)


func _disturb(turn: int) -> void:
	for i: int in 6:
		_bodies.pop_at(random.randi_range(0, _bodies.size() - 1)).free()
		_scatter(_bodies[random.randi_range(0, _bodies.size() - 1)])
	_add_some(7)
	(_bodies[turn].get_child(0) as CollisionShape3D).disabled = true
	(_bodies[turn + 10].get_child(0) as CollisionShape3D).shape = _shape_of_kind(1)
	_bodies[turn + 20].process_mode = Node.PROCESS_MODE_DISABLED


func _godot_ray(from: Vector3, to: Vector3, mask: int) -> Dictionary:
	var query := PhysicsRayQueryParameters3D.create(from, to, mask)
	return world.get_world_3d().direct_space_state.intersect_ray(query)


func _agree(hits: VolleyHits3D, index: int, theirs: Dictionary) -> bool:
	if theirs.is_empty() or not hits.is_hit(index):
		return theirs.is_empty() != hits.is_hit(index)
	var gap: Vector3 = hits.positions[index] - theirs.position
	var is_same: bool = theirs.collider == hits.get_collider(index)
	return gap.length() <= TOLERANCE or (is_same and absf(gap.dot(theirs.normal)) <= TOLERANCE)


func _explain(from: Vector3, to: Vector3, mask: int, hits: VolleyHits3D, index: int) -> String:
	if hits.get_collider(index) == _terrain:
		var lift := Vector3.UP * TOLERANCE
		if _agree(hits, index, _godot_ray(hits.positions[index] + lift, hits.positions[index] - lift, mask)):
			if hits.normals[index].y < 0.0:
				return "Godot's heightmap does not block from below"
			return "Godot's long ray misses the heightmap where its own short ray finds it"
	var theirs := _godot_ray(from, to, mask)
	for x: float in [-TOLERANCE, 0.0, TOLERANCE]:
		for y: float in [-TOLERANCE, 0.0, TOLERANCE]:
			for z: float in [-TOLERANCE, 0.0, TOLERANCE]:
				var shift := Vector3(x, y, z)
				if _agree(world.intersect_rays([from + shift], [to + shift], mask), 0, theirs):
					return "a ray 4 mm aside gives Godot's answer: it grazes a shape or starts on one"
	return ""


func test_rays_agree_with_godot() -> void:
	_add_level()
	_add_some(140)
	var hit_count := 0
	var classes: Dictionary[String, bool] = {}
	for turn: int in ROUNDS:
		await settle()
		var from := PackedVector3Array()
		var to := PackedVector3Array()
		for i: int in RAYS:
			from.append(random_point(REACH))
			to.append(random_point(REACH))
		var mask := turn % 3 + 1
		var hits := world.intersect_rays(from, to, mask)
		var clear := world.are_clear(from, to, mask)
		for i: int in RAYS:
			check((clear[i] == 1) != hits.is_hit(i), "are_clear equals intersect_rays")
			if hits.is_hit(i):
				hit_count += 1
				classes[hits.get_collider(i).get_class()] = true
			var theirs := _godot_ray(from[i], to[i], mask)
			if not _agree(hits, i, theirs):
				var cause := _explain(from[i], to[i], mask, hits, i)
				_causes[cause] = _causes.get(cause, 0) + 1
				var ours := [hits.get_collider(i), hits.positions[i], hits.normals[i]]
				check(cause != "", "from %s to %s: %s, not %s" % [from[i], to[i], ours, theirs])
		_disturb(turn)
	print("%d rays, of which %d hit. Differences: %s" % [ROUNDS * RAYS, hit_count, _causes])
	check(hit_count > ROUNDS * RAYS * 0.3 and classes.size() == 4, "all kinds of node are hit")

extends SceneTree
# Runs each method whose name starts with test_ in a world of its own, and exits with 1 if a check fails.

var world: VolleyWorld3D
var random := RandomNumberGenerator.new()

var _failures := 0


func _initialize() -> void:
	for method: Dictionary in get_method_list():
		if (method.name as String).begins_with("test_"):
			random.seed = 1
			world = VolleyWorld3D.new()
			root.add_child(world)
			await physics_frame
			await call(method.name)
			world.free()
			print("ran ", method.name)
	quit(1 if _failures > 0 else 0)


func check(condition: bool, what: String) -> void:
	if not condition:
		_failures += 1
		printerr("FAILED: ", what)


func settle() -> void:
	for i: int in 3:
		await physics_frame


func add_body(shape: Shape3D, at: Vector3, body: PhysicsBody3D = null) -> PhysicsBody3D:
	body = body if body != null else StaticBody3D.new()
	var node := CollisionShape3D.new()
	node.shape = shape
	body.position = at
	body.add_child(node)
	world.add_child(body)
	return body


func box(size: Vector3) -> BoxShape3D:
	var shape := BoxShape3D.new()
	shape.size = size
	return shape


func random_point(reach: Vector3) -> Vector3:
	return Vector3(random.randf() - 0.5, random.randf() - 0.5, random.randf() - 0.5) * 2.0 * reach

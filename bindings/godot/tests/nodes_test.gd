extends "suite.gd"

var _told: Array[String] = []


func _add_guard(at: Vector3) -> VolleyObserver3D:
	var eye := VolleyObserver3D.new()
	eye.target_spotted.connect(func(target: Node) -> void: _told.append("spotted " + target.name))
	eye.target_lost.connect(func(target: Node) -> void: _told.append("lost " + target.name))
	add_body(CapsuleShape3D.new(), at, CharacterBody3D.new()).add_child(eye)
	return eye


func _add_thief(at: Vector3, called: String) -> VolleyTarget3D:
	var target := VolleyTarget3D.new()
	target.name = called
	add_body(CapsuleShape3D.new(), at, CharacterBody3D.new()).add_child(target)
	return target


func _expect(told: Array[String], what: String) -> void:
	await settle()
	check(_told == told, "%s: %s" % [what, _told])
	_told.clear()


func _distance_ahead() -> float:
	world.sync()
	return 10.0 * world.intersect_rays([Vector3.ZERO], [Vector3(0, 0, -10)]).fractions[0]


func test_signals_follow_doors_cones_and_teams() -> void:
	var eye := _add_guard(Vector3.ZERO)
	var thief := _add_thief(Vector3(0, 0, -8), "thief")
	_add_thief(Vector3(0, 0, 8), "behind")
	await _expect(["spotted thief"], "in the open")
	check(eye.can_see(thief) and thief.get_observers() == [eye], "both know")
	var door := add_body(box(Vector3(2, 2, 0.1)), Vector3(0, 0, -4), AnimatableBody3D.new())
	await _expect(["lost thief"], "the door is shut")
	thief.points = [Vector3.ZERO, Vector3(0, 3, 0)]
	await _expect(["spotted thief"], "a point shows above it")
	eye.vertical_fov = 20.0
	await _expect(["lost thief"], "the cone is low")
	door.position.x = 3.0
	await _expect(["spotted thief"], "the door is open")
	thief.teams = 2
	eye.near_range = 9.0
	await _expect(["lost thief", "spotted behind"], "another team, and all around")
	eye.enabled = false
	await _expect(["lost behind"], "switched off")


func test_nodes_can_be_freed_at_any_time() -> void:
	var eyes: Array[VolleyObserver3D] = [_add_guard(Vector3.ZERO), _add_guard(Vector3(2, 0, 0))]
	var thief := _add_thief(Vector3(0, 0, -8), "first")
	await _expect(["spotted first", "spotted first"], "both see")
	var hits := world.intersect_rays([Vector3(0, 0, -2)], [Vector3(0, 0, -9)])
	check(hits.get_collider(0) == thief.get_parent(), "a hit leads to its node")
	thief.get_parent().free()
	check(hits.get_collider(0) == null and _distance_ahead() == 10.0, "it is gone at once")
	await _expect(["lost first", "lost first"], "freed")
	eyes[0].target_spotted.connect(func(_target: Node) -> void: eyes[1].get_parent().free())
	eyes[0].target_spotted.connect(func(target: Node) -> void: target.get_parent().free())
	_add_thief(Vector3(0, 0, -8), "second")
	await _expect(["spotted second", "lost second"], "freed by a handler")
	root.remove_child(world)
	root.add_child(world)
	_add_thief(Vector3(0, 0, 8), "third")
	check(world.are_clear([Vector3(0, 0, 2)], [Vector3(0, 0, -2)])[0] == 0, "back in the tree")


func test_shapes_are_followed() -> void:
	var shape := box(Vector3.ONE * 2.0)
	var body := add_body(shape, Vector3(0, 0, -5))
	check(is_equal_approx(_distance_ahead(), 4.0), "added")
	shape.size.z = 4.0
	check(is_equal_approx(_distance_ahead(), 3.0), "resized")
	body.scale = Vector3(-1, 1, 0.5)
	check(is_equal_approx(_distance_ahead(), 4.0), "scaled and mirrored")
	body.reparent(root)
	check(_distance_ahead() == 10.0, "moved out of the world")
	body.free()
	var csg := CSGBox3D.new()
	csg.position.z = -5.0
	world.add_child(csg)
	await settle()
	check(_distance_ahead() == 10.0, "CSG without collision")
	csg.use_collision = true
	csg.size.z = 6.0
	await settle()
	check(is_equal_approx(_distance_ahead(), 2.0), "CSG edited")


func test_shape_casts() -> void:
	var wall := add_body(box(Vector3(9, 9, 2)), Vector3(0, 0, -6))
	var from := PackedVector3Array([Vector3.ZERO, Vector3(20, 0, 0)])
	var to := PackedVector3Array([Vector3(0, 0, -10), Vector3(20, 0, -10)])
	var hits := world.cast_shapes(CapsuleShape3D.new(), from, to)
	check(is_equal_approx(hits.fractions[0], 0.45) and hits.normals[0] == Vector3.BACK, "upright")
	check(not hits.is_hit(1) and hits.stops[1] == to[1], "a miss")
	hits = world.cast_shapes(CapsuleShape3D.new(), from, to, 1, [], Quaternion(Vector3.RIGHT, PI / 2), 0.5)
	check(is_equal_approx(hits.fractions[0], 0.35), "lying down, with a margin")
	check(not world.cast_shapes(CylinderShape3D.new(), from, to, 1, [world.get_body_id(wall)]).is_hit(0), "excluded")
	check(world.are_clear(from, to, 0) == PackedByteArray([1, 1]) and world.are_clear([], []).is_empty(), "no mask, no rays")
	Engine.print_error_messages = false
	var refused := [world.are_clear(from, [Vector3.ZERO]).size(), world.cast_shapes(null, from, to).size()]
	Engine.print_error_messages = true
	check(refused == [0, 0], "bad arguments")


func test_what_is_approximated_gets_a_warning() -> void:
	add_body(box(Vector3.ONE), Vector3.ZERO).scale = Vector3(1, 2, 3)
	check(world._get_configuration_warnings().is_empty(), "a scaled box is exact")
	add_body(CylinderShape3D.new(), Vector3.ZERO)
	add_body(WorldBoundaryShape3D.new(), Vector3.ZERO)
	add_body(SphereShape3D.new(), Vector3.ZERO).scale = Vector3(1, 2, 1)
	var warnings := "".join(world._get_configuration_warnings())
	check("prism" in warnings and "left out" in warnings and "uneven" in warnings, warnings)


func test_the_manuals_script() -> void:
	world.free()
	world = (load("res://tests/manual.gd") as GDScript).new()
	root.add_child(world)
	var shooter := add_body(CapsuleShape3D.new(), Vector3.ZERO)
	var wall := add_body(box(Vector3.ONE), Vector3(0, 0, -5))
	var aims := PackedVector3Array([Vector3(0, 0, -9), Vector3(0, 0, 9)])
	check(world.call("first_in_the_way", shooter, aims) == [wall, null], "it finds the wall")

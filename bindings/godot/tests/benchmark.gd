extends "suite.gd"
# Times 4,096 sight rays a frame from GDScript, in a town of 1,500 shapes with 272 people walking in it.
# Volley's time includes following the nodes. Both sides get their points ready beforehand.

const GUARDS := 256
const TARGETS := 16
const FRAMES := 90
const REACH := Vector3(50, 0, 50)


func _median(times: Array[int]) -> int:
	times.sort()
	return times[times.size() >> 1]


func test_speed() -> void:
	add_body(box(Vector3(120, 1, 120)), Vector3(0, -0.5, 0))
	var rock := SphereMesh.new()
	rock.radial_segments = 12
	rock.rings = 6
	var shapes: Array[Shape3D] = [box(Vector3(4, 3, 0.3)), box(Vector3.ONE), rock.create_trimesh_shape()]
	for i: int in 1500:
		add_body(shapes[i % 3], random_point(REACH) + Vector3.UP).rotation.y = random.randf() * TAU
	var people: Array[PhysicsBody3D] = []
	for i: int in GUARDS + TARGETS:
		people.append(add_body(CapsuleShape3D.new(), random_point(REACH) + Vector3.UP, CharacterBody3D.new()))
		people[i].collision_layer = 2
		people[i].rotation.y = random.randf() * TAU
	var space := world.get_world_3d().direct_space_state
	var query := PhysicsRayQueryParameters3D.create(Vector3.ZERO, Vector3.ZERO, 1)
	var ours: Array[int] = []
	var theirs: Array[int] = []
	var differing := 0
	for frame: int in FRAMES:
		for person: PhysicsBody3D in people:
			person.translate_object_local(Vector3.FORWARD * 0.03)
		await physics_frame
		var from := PackedVector3Array()
		var to := PackedVector3Array()
		for i: int in GUARDS * TARGETS:
			from.append(people[i >> 4].position + Vector3.UP * 0.6)
			to.append(people[GUARDS + i % TARGETS].position + Vector3.UP * 0.6)
		var answers := PackedByteArray()
		answers.resize(from.size())
		var began := Time.get_ticks_usec()
		var clear := world.are_clear(from, to, 1)
		ours.append(Time.get_ticks_usec() - began)
		began = Time.get_ticks_usec()
		for i: int in from.size():
			query.from = from[i]
			query.to = to[i]
			answers[i] = int(space.intersect_ray(query).is_empty())
		theirs.append(Time.get_ticks_usec() - began)
		for i: int in from.size():
			differing += int(clear[i] != answers[i])
	var ratio := float(_median(theirs)) / _median(ours)
	print("intersect_ray %d us, Volley %d us, ratio %.1f, %d answers differ" % [_median(theirs), _median(ours), ratio, differing])

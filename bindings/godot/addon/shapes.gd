@tool
extends RefCounted
# Gives each Shape3D that is in use a number in the mirror, and knows what is approximated.

signal shape_changed(shape: Shape3D)

const CYLINDER_SIDES := 64

var _mirror: VolleyMirror
var _numbers: Dictionary[Shape3D, int] = {}
var _users: Dictionary[Shape3D, int] = {}


func _init(mirror: VolleyMirror) -> void:
	_mirror = mirror


# Returns -1 for a shape that is left out. Each call needs one of release.
func acquire(shape: Shape3D) -> int:
	if not _users.has(shape):
		# Binding the shape itself would keep it alive.
		shape.changed.connect(_on_changed.bind(shape.get_instance_id()))
	_users[shape] = _users.get(shape, 0) + 1
	if not _numbers.has(shape):
		_numbers[shape] = _make(shape)
	return _numbers[shape]


func release(shape: Shape3D) -> void:
	_users[shape] -= 1
	if _users[shape] == 0:
		_users.erase(shape)
		shape.changed.disconnect(_on_changed)
		_forget(shape)


static func is_convex(shape: Shape3D) -> bool:
	return (
		shape is BoxShape3D
		or shape is SphereShape3D
		or shape is CapsuleShape3D
		or shape is CylinderShape3D
		or shape is ConvexPolygonShape3D
	)


# Empty if the shape is mirrored exactly under this basis.
static func describe_loss(shape: Shape3D, basis: Basis) -> String:
	if not (is_convex(shape) or shape is ConcavePolygonShape3D or shape is HeightMapShape3D):
		return "a %s is left out" % shape.get_class()
	var scale := basis.get_scale().abs()
	var is_round := shape is SphereShape3D or shape is CapsuleShape3D
	if is_round and not scale.is_equal_approx(Vector3.ONE * scale.x):
		return "an uneven scale on a round shape is replaced by its mean"
	if not Basis(basis.x.normalized(), basis.y.normalized(), basis.z.normalized()).is_conformal():
		return "the shear of its transform is dropped"
	if shape is CylinderShape3D:
		return "a cylinder becomes a prism of %d sides" % CYLINDER_SIDES
	if shape is HeightMapShape3D and Array((shape as HeightMapShape3D).map_data).any(is_nan):
		return "a hole in a heightmap takes the whole of each cell around it"
	return ""


func _on_changed(id: int) -> void:
	var shape := instance_from_id(id) as Shape3D
	_forget(shape)
	shape_changed.emit(shape)


func _forget(shape: Shape3D) -> void:
	_mirror.free_shape(_numbers.get(shape, -1))
	_numbers.erase(shape)


func _make(shape: Shape3D) -> int:
	if shape is BoxShape3D:
		return _mirror.make_rounded_box((shape as BoxShape3D).size / 2.0, 0.0)
	if shape is SphereShape3D:
		return _mirror.make_rounded_box(Vector3.ZERO, (shape as SphereShape3D).radius)
	if shape is CapsuleShape3D:
		var capsule := shape as CapsuleShape3D
		var half_length := maxf(capsule.height / 2.0 - capsule.radius, 0.0)
		return _mirror.make_rounded_box(Vector3.UP * half_length, capsule.radius)
	if shape is CylinderShape3D:
		return _mirror.make_hull(_prism(shape as CylinderShape3D))
	if shape is ConvexPolygonShape3D:
		var points := (shape as ConvexPolygonShape3D).points
		return -1 if points.is_empty() else _mirror.make_hull(points)
	if shape is ConcavePolygonShape3D:
		var mesh := shape as ConcavePolygonShape3D
		var faces := mesh.get_faces()
		return -1 if faces.is_empty() else _mirror.make_mesh(faces, mesh.backface_collision)
	if shape is HeightMapShape3D:
		var map := shape as HeightMapShape3D
		return _mirror.make_heightmap(map.map_data, map.map_width)
	return -1


static func _prism(cylinder: CylinderShape3D) -> PackedVector3Array:
	var points := PackedVector3Array()
	for side: int in CYLINDER_SIDES:
		var rim := Vector2.from_angle(TAU * side / CYLINDER_SIDES) * cylinder.radius
		points.append(Vector3(rim.x, cylinder.height / 2.0, rim.y))
		points.append(Vector3(rim.x, -cylinder.height / 2.0, rim.y))
	return points

extends VolleyWorld3D
# The arrow keys move the player. The doors slide, and each guard's view is drawn as a fan of rays.

const SPEED := 4.0
const FAN_RAYS := 96

var _time := 0.0
var _lines := ImmediateMesh.new()

@onready var _player := $Player as CharacterBody3D


func _ready() -> void:
	($Lines as MeshInstance3D).mesh = _lines


func _process(delta: float) -> void:
	var input := Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down")
	_player.velocity = Vector3(input.x, 0.0, input.y) * SPEED
	_player.move_and_slide()
	_time += delta
	for door: Node3D in $Doors.get_children():
		door.position.y = 1.0 - 2.1 * smoothstep(-0.3, 0.3, cos(0.8 * _time + PI * door.get_index()))
	_lines.clear_surfaces()
	for guard: Node3D in $Guards.get_children():
		_draw_view(guard, guard.get_node("Eye") as VolleyObserver3D)


func _draw_view(guard: Node3D, eye: VolleyObserver3D) -> void:
	var from := PackedVector3Array()
	var to := PackedVector3Array()
	for i: int in FAN_RAYS:
		var angle := deg_to_rad(eye.fov) * (i / (FAN_RAYS - 1.0) - 0.5)
		from.append(eye.global_position)
		to.append(eye.to_global(Vector3.FORWARD.rotated(Vector3.UP, angle) * eye.sight_range))
	var hits := intersect_rays(from, to, eye.collision_mask, [get_body_id(guard)])
	_lines.surface_begin(Mesh.PRIMITIVE_TRIANGLES)
	_lines.surface_set_color(Color(1.0, 0.78, 0.2, 0.22))
	for i: int in FAN_RAYS - 1:
		for corner: Vector3 in [from[i], hits.positions[i], hits.positions[i + 1]]:
			_lines.surface_add_vertex(Vector3(corner.x, 0.03, corner.z))
	_lines.surface_set_color(Color(0.85, 0.1, 0.05))
	for target: VolleyTarget3D in eye.get_visible_targets():
		var seen := target.to_global(target.points[0])
		var aside := (seen - from[0]).cross(Vector3.UP).normalized() * 0.04
		for corner: Vector3 in [from[0] - aside, from[0] + aside, seen + aside]:
			_lines.surface_add_vertex(corner)
		for corner: Vector3 in [from[0] - aside, seen + aside, seen - aside]:
			_lines.surface_add_vertex(corner)
	_lines.surface_end()

extends CharacterBody3D
# A guard looks from side to side, and turns red while he sees the player.

const CALM := Color(0.25, 0.42, 0.68)
const ALARMED := Color(0.85, 0.2, 0.15)

var _time := 0.0

@onready var _paint := ($Body as MeshInstance3D).material_override as StandardMaterial3D
@onready var _heading := rotation.y


func _ready() -> void:
	_paint.albedo_color = CALM


func _physics_process(delta: float) -> void:
	_time += delta
	rotation.y = _heading + 0.6 * sin(0.7 * _time)


func _on_target_spotted(_target: VolleyTarget3D) -> void:
	_paint.albedo_color = ALARMED


func _on_target_lost(_target: VolleyTarget3D) -> void:
	_paint.albedo_color = CALM

"""The C library's structs as NumPy types, under the names that they have there."""

from typing import Any

import numpy as np

U32, U64, F32, SIZE = np.uint32, np.uint64, np.float32, np.uintp
POINTER = SIZE
VEC3, QUAT = (F32, 3), (F32, 4)


def _struct(**fields: Any) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


object = _struct(index=U32, generation=U32)
array = _struct(data=POINTER, stride=SIZE)
bounds = _struct(min=VEC3, max=VEC3)
pool_desc = _struct(size=SIZE, allocator=POINTER, thread_count=U32, pinning=U32)
workers_desc = _struct(
    size=SIZE,
    thread_count=U32,
    pinning=U32,
    enqueue=POINTER,
    finish=POINTER,
    user=POINTER,
    pool=POINTER,
    profiler=POINTER,
    executor=U32,
    reserved=U32,
)
world_desc = _struct(size=SIZE, allocator=POINTER, workers=POINTER, isa=U32, flags=U32)
batch_desc = _struct(
    size=SIZE, allocator=POINTER, workers=POINTER, binning=U32, sector_count=U32, max_occluders=U32, flags=U32
)
scene_desc = _struct(size=SIZE, world=POINTER, flags=U32, reserved=U32, height_scale=F32, height_offset=F32)
view_info = _struct(
    size=SIZE, commit=U64, object_count=SIZE, bounds=bounds, isa=U32, tree_height=U32, bytes=SIZE, nodes_touched=U64
)

hull_desc = _struct(size=SIZE, points=array, point_count=SIZE, planes=POINTER, plane_count=SIZE)
mesh_desc = _struct(
    size=SIZE,
    vertices=array,
    vertex_count=SIZE,
    triangles=array,
    triangle_count=SIZE,
    contents=array,
    materials=array,
    flags=U32,
    reserved=U32,
    quality=U32,
    reserved_2=U32,
    workers=POINTER,
)
heightfield_desc = _struct(
    size=SIZE,
    columns=U32,
    rows=U32,
    spacing_x=F32,
    spacing_y=F32,
    heights=POINTER,
    materials=POINTER,
    thickness=F32,
    reserved=U32,
)
object_desc = _struct(
    size=SIZE,
    shape=POINTER,
    position=VEC3,
    rotation=QUAT,
    scale=VEC3,
    velocity=VEC3,
    contents=U32,
    flags=U32,
    entity=U32,
    owner=U32,
    key=U32,
    user=U64,
    density=F32,
    opacity=F32,
)

query = _struct(
    size=SIZE,
    kind=U32,
    flags=U32,
    count=SIZE,
    requests=POINTER,
    request_size=SIZE,
    results=POINTER,
    result_size=SIZE,
    items=POINTER,
    item_size=SIZE,
    capacity=SIZE,
)
filter = _struct(
    mask=U32, flags=U32, pass_entity=U32, target_entity=U32, objects=POINTER, object_count=U32, reserved=U32
)
volume = _struct(half_extents=VEC3, radius=F32, rotation=QUAT, shape=POINTER)
vectors = _struct(x=POINTER, y=POINTER, z=POINTER, stride=SIZE)
raycasts = _struct(origins=vectors, directions=vectors, ends=vectors, ranges=array, keys=array, filter=filter)
raycast_hit = _struct(outcome=U32, distance=F32, object=object, primitive=U32)
ray = _struct(start=VEC3, end=VEC3, key=U64, filter=filter)
sweep = _struct(
    start=VEC3, end=VEC3, key=U64, filter=filter, volume=volume, skin=F32, reserved=U32, offset=VEC3, reserved_2=U32
)
hit = _struct(
    outcome=U32,
    fraction=F32,
    end=VEC3,
    point=VEC3,
    normal=VEC3,
    object=object,
    part=U32,
    primitive=U32,
    contents=U32,
    material=U32,
    flags=U32,
)
light_ray = _struct(start=VEC3, end=VEC3, key=U64, filter=filter, threshold=F32, reserved=U32)
transmittance = _struct(outcome=U32, transmittance=F32)
ride = _struct(object=object, position=VEC3, rotation=QUAT)
move = _struct(
    position=VEC3,
    move=VEC3,
    offset=VEC3,
    skin=F32,
    filter=filter,
    volume=volume,
    up=VEC3,
    step_height=F32,
    max_slope=F32,
    snap_distance=F32,
    ride=ride,
    crowd_mask=U32,
)
move_result = _struct(
    outcome=U32,
    touch_count=U32,
    flags=U32,
    position=VEC3,
    remaining=VEC3,
    ground_point=VEC3,
    ground_normal=VEC3,
    ground=object,
    ground_primitive=U32,
    ground_contents=U32,
    ground_material=U32,
    ride=ride,
    carried=VEC3,
    turn=QUAT,
)
ball = _struct(centre=VEC3, radius=F32, filter=filter)
list_ = _struct(outcome=U32, count=U32)
neighbour = _struct(object=object, distance=F32, point=VEC3, part=U32, primitive=U32)

observer = _struct(
    id=U32,
    flags=U32,
    eye=VEC3,
    facing=VEC3,
    field_of_view=F32,
    range=F32,
    mask=U32,
    entity=U32,
    teams=U32,
    vertical_field_of_view=F32,
    up=VEC3,
    near_range=F32,
    near_field_of_view=F32,
    urgency=F32,
)
target = _struct(id=U32, entity=U32, team=U32, point_count=U32, points=POINTER)
sighting = _struct(observer=U32, target=U32, points=U32)
grade = _struct(share=F32, transmittance=F32, distance=F32, angle=F32, age=U32, reserved=(U32, 3))
sight_frame = _struct(
    size=SIZE,
    observers=POINTER,
    observer_count=SIZE,
    observer_size=SIZE,
    targets=POINTER,
    target_count=SIZE,
    target_size=SIZE,
    filter_flags=U32,
    reserved=U32,
    areas=POINTER,
    flags=U32,
    threshold=F32,
    budget=U64,
)
sight_results = _struct(
    size=SIZE,
    seen=POINTER,
    seen_count=SIZE,
    entered=POINTER,
    entered_count=SIZE,
    left=POINTER,
    left_count=SIZE,
    invalid_count=SIZE,
    grades=POINTER,
    deferred_count=SIZE,
    oldest_age=U64,
)

area_desc = _struct(size=SIZE, box=bounds, cells=POINTER, cell_count=SIZE)
link_desc = _struct(size=SIZE, from_=object, to=object, flags=U32, mask=U32, portal=POINTER, portal_count=U32, cost=F32)
route = _struct(size=SIZE, length=F32, link_count=U32, areas=POINTER, links=POINTER, waypoints=POINTER)

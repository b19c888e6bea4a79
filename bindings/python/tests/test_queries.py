import tracemalloc

import numpy as np
import pytest
import volley
from volley import Outcome, Shape


def test_raycast_fields(yard):
    hits = yard.raycast([0, 0, 1], [[2, 0, 0], [0, 0, 1], [0, 0, -1], [np.nan, 0, 0]])
    np.testing.assert_array_equal(hits.distance, [4.5, np.inf, 1, np.nan])
    assert hits.object.tolist() == [1, -1, 0, -1]
    assert hits.point[0].tolist() == [4.5, 0, 1] and hits.normal[2].tolist() == [0, 0, 1]
    assert not yard.raycast([0, 0, 1], [1, 0, 0], 4).hit and not yard.raycast([0, 0, 1], [1, 0, 0], ignore=7).hit


def test_every_layout_gives_the_same_answers(yard, rng):
    eyes, targets = rng.uniform(-9, 9, (2, 300, 3)).astype(np.float32)
    expected = yard.visible(eyes, targets)
    wide = np.zeros((600, 7), np.float32)
    wide[::2, 1:7:2] = eyes
    for given in (
        eyes.astype(np.float64),
        np.asfortranarray(eyes),
        wide[::2, 1:7:2],
        eyes.tolist(),
        eyes.astype(">f4"),
        eyes[:, ::-1].copy()[:, ::-1],
    ):
        assert np.array_equal(yard.visible(given, targets), expected)
    assert np.array_equal(yard.visible(eyes[::-1], targets[::-1]), expected[::-1])
    assert np.array_equal(yard.visible(eyes, targets, mask=np.ones(300, int)), expected)
    assert yard.visible(np.broadcast_to([0, 0, 1], (5, 3)), np.float32([1, 0, 1])).tolist() == [True] * 5
    assert yard.visible(np.empty((0, 3)), [0, 0, 0]).shape == (0,) and yard.visible(eyes, targets, mask=0).all()
    assert 0 < expected.sum() < 300


def test_float32_is_not_copied(yard):
    eyes = np.ones((1 << 20, 6), np.float32)
    tracemalloc.start()
    yard.visible(eyes[:, :3], eyes[:, 3:])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * len(eyes)


def test_matrix_equals_broadcast_rays_and_heeds_cones(yard, rng):
    eyes, targets = rng.uniform(-9, 9, (1100, 3)), rng.uniform(-9, 9, (5, 8, 3))
    eyes[3, 0] = targets[1, 1, 1] = np.nan
    expected = yard.visible(eyes[:, None, None], targets)
    assert np.array_equal(yard.visibility_matrix(eyes, targets), expected)
    assert expected.any() and not expected[3].any() and not expected[:, 1, 1].any()
    offsets = targets - eyes[:, None, None]
    reach = np.linalg.norm(offsets, axis=-1)
    in_cone = (reach <= 8) & (offsets[..., 1] >= reach * np.cos(np.radians(50)))
    assert np.array_equal(
        yard.visibility_matrix(eyes, targets, facing=[0, 1, 0], fov=100, max_distance=8), expected & in_cone
    )


@pytest.mark.parametrize(
    ("call", "error", "name"),
    [
        (lambda w: w.visible([0, 0], [0, 0, 0]), ValueError, "eyes"),
        (lambda w: w.visible([0, 0, 0], "far"), TypeError, "targets"),
        (lambda w: w.visible(np.zeros((2, 3)), np.zeros((3, 3))), ValueError, "targets"),
        (lambda w: w.visible([[0, 0, 0], [0]], [0, 0, 0]), ValueError, "eyes"),
        (lambda w: w.raycast([0, 0, 0], [1j, 0, 0]), TypeError, "directions"),
        (lambda w: w.raycast([0, 0, 0], [1, 0, 0], mask=-1), ValueError, "mask"),
        (lambda w: w.sweep([0, 0, 0], [1, 0, 0], shape=3), TypeError, "shape"),
        (lambda w: w.move([0, 0, 1], [1, 0, 0]), ValueError, "radius"),
        (lambda w: w.visibility_matrix([0, 0, 1], [1, 0, 0], fov=90), ValueError, "facing"),
        (lambda w: w.set_poses(9, [0, 0, 0]), ValueError, "objects"),
        (lambda w: w.set_poses(1, [np.nan, 0, 0]), volley.VolleyError, "positions"),
        (lambda w: Shape.mesh(np.zeros((3, 3)), [[0, 1, 3]]), ValueError, "triangles"),
        (lambda w: Shape.sphere(-1), volley.VolleyError, "radius"),
        (lambda w: volley.load("none.obj"), OSError, "none.obj"),
    ],
)
def test_errors_name_the_argument(yard, call, error, name):
    with pytest.raises(error, match=name):
        call(yard)


def test_shapes_from_arrays():
    world, corners = volley.World(), [[-1, -1, 0], [1, -1, 0], [0, 1, 0]]
    shapes = [
        Shape.sphere(1),
        Shape.capsule(1, 2),
        Shape.hull([*corners, [0, 0, 4]]),
        Shape.mesh(corners, materials=[9]),
        Shape.heightfield([[5, 5, 5], [5, 5, np.nan]], 2),
    ]
    for place, shape in enumerate(shapes):
        world.add(shape, [10 * place, 0, 0])
    hits = world.raycast([[0, 0, 9], [10, 0, 9], [20, 0, 9], [30, 0, 9], [41, 1, 9], [43, 1, 9]], [0, 0, -1])
    np.testing.assert_allclose(hits.distance, [8, 6, 5, 9, 4, np.inf], atol=1e-4)
    assert hits.material[3] == 9


def test_moves_sweeps_and_smoke(yard):
    moved = yard.move([[3, 0, 1], [3, 9, 1]], [3, 1, -1], radius=0.5, half_length=0.4, skin=0.01)
    np.testing.assert_allclose(moved.position, [[3.99, 1, 0.91], [6, 10, 0.91]], atol=0.02)
    assert moved.on_ground.all() and moved.ground.tolist() == [0, 0]
    assert yard.sweep([0, 0, 2], [9, 0, 2], half_extents=[[1, 1, 1], [2, 1, 1]]).distance.tolist() == pytest.approx(
        [3.5, 2.5]
    )
    assert yard.sweep([0, 0, 2], [9, 0, 2], shape=Shape.sphere(1)).distance == pytest.approx(3.5)
    assert yard.sweep([0, 0, 2], [9, 0, 2], radius=-1).outcome == Outcome.INVALID
    yard.add(Shape.box([1, 1, 1]), [0, 9, 1], density=0.5)
    assert yard.transmittance([-3, 9, 1], [[3, 9, 1], [3, 9, -5]]).tolist() == pytest.approx([np.exp(-1), 0])


def test_neighbours_equal_a_brute_force(rng):
    world, centres, points = volley.World(), rng.uniform(0, 10, (400, 3)), rng.uniform(0, 10, (1500, 3))
    world.add(Shape.sphere(0.1), centres)
    gaps = np.maximum(np.linalg.norm(points[:, None] - centres, axis=-1) - 0.1, 0)
    near, nearest = world.within(points, 3), world.nearest(points, 3, 1)
    assert np.array_equal([near.row, near.object], np.nonzero(gaps <= 3)) and near.count.max() > 16
    assert np.array_equal(nearest.object, np.where(np.sort(gaps)[:, :3] <= 1, np.argsort(gaps)[:, :3], -1))


def test_sight_tells_what_changed(yard):
    sight, eye = volley.Sight(), [[0, 0, 1]]
    first = sight.update(yard, eye, [[9, 0, 1], [9, 9, 1]])
    second = sight.update(yard, eye, [[[9, 9, 1], [9, 0, 1]], [[9, 0, 1], [9, 0, 2]]], facing=[1, 0, 0], graded=True)
    assert first.seen.tolist() == [[0, 1]] and second.entered.tolist() == [[0, 0]] and second.left.tolist() == [[0, 1]]
    assert second.grades["share"].tolist() == [0.5] and second.grades["angle"][0] == pytest.approx(45)


def test_areas_and_routes():
    areas = volley.World().areas
    assert areas.locate([0, 0, 0]) == -1
    rooms = [areas.add([10 * i, 0, 0], [10 * i + 10, 10, 4]) for i in range(3)]
    door = areas.link(rooms[0], rooms[1])
    areas.link(rooms[1], rooms[2], portal=[[20, 4, 0], [20, 6, 0], [20, 6, 4], [20, 4, 4]])
    (route,) = areas.routes([5, 5, 2], [25, 5, 2])
    assert (
        route.areas.tolist() == rooms
        and route.length == pytest.approx(20)
        and route.waypoints[1].tolist() == [20, 5, 2]
    )
    assert areas.locate([[15, 1, 1], [-1, 0, 0]]).tolist() == [1, -1] and areas.seen_from(1).tolist() == rooms
    areas.set_open(door, False)
    assert not areas.routes([5, 5, 2], [25, 5, 2])

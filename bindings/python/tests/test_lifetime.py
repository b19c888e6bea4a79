import gc
import itertools
import multiprocessing
import os
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import volley


def wall_of(world):
    return int(world.raycast([0, 0, 1], [1, 0, 0]).object)


def test_views_stay_and_ids_are_never_reused(yard):
    before = yard.view()
    yard.remove(1)
    yard.commit()
    added = yard.add(volley.Shape.sphere(1), [9, 9, 9])
    yard.set_poses([added], [[7, 0, 1]])
    assert (wall_of(before), wall_of(yard), len(yard)) == (1, 2, 2)
    yard.set_enabled(added, False)
    assert wall_of(yard) == -1
    with pytest.raises(ValueError, match="removed"):
        yard.remove(1)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_worlds_pickle_for_multiprocessing(root, rng, method):
    world = volley.load(root / "tests/samples/rooms.json")
    world.remove(0)
    world.add(volley.Shape.box([1, 1, 1]), rng.uniform(0, 9, (5, 3)))
    starts, ends = rng.uniform(0, 10, (2, 20000, 3))
    with multiprocessing.get_context(method).Pool(1) as pool:
        theirs = pool.apply(world.sweep, (starts, ends))
    ours, copy = world.sweep(starts, ends), pickle.loads(pickle.dumps(world))
    assert np.array_equal(theirs.object, ours.object) and np.array_equal(theirs.point, ours.point) and ours.hit.any()
    assert copy.names == world.names and np.array_equal(copy.areas.locate(starts), world.areas.locate(starts))


def test_any_order_of_deletion(root):
    for order in itertools.permutations(range(4)):
        world = volley.load(root / "tests/samples/rooms.json")
        parts = [world, world.view(), world.areas, volley.Shape.sphere(1)]
        world.add(parts[3])
        uses = [wall_of, wall_of, lambda areas: areas.locate([1, 1, 1]), lambda shape: volley.World().add(shape)]
        del world
        for gone in order:
            parts[gone] = None
            assert all(use(part) >= -1 for use, part in zip(uses, parts, strict=True) if part is not None)


def test_a_finalizer_that_outlives_its_world_gets_an_error_or_an_answer():
    outcomes = []

    class Holder:
        def __del__(self):
            try:
                outcomes.append(wall_of(self.world))
            except volley.VolleyError:
                outcomes.append("refused")

    world = volley.World()
    holder = Holder()
    holder.world, holder.cycle = world, holder
    del world, holder
    gc.collect()
    assert outcomes in ([-1], ["refused"])


def test_threads_query_while_another_edits(yard, rng):
    eyes, targets = rng.uniform(-9, 9, (2, 50000, 3))
    expected, far = yard.visible(eyes, targets), yard.add(volley.Shape.sphere(1), [99, 0, 0])
    with ThreadPoolExecutor(4) as pool:
        answers = [pool.submit(yard.visible, eyes, targets) for _ in range(12)]
        while not answers[-1].done():
            yard.set_poses(far, [99, rng.uniform(), 0])
            yard.commit()
    assert all(np.array_equal(each.result(), expected) for each in answers)


def test_ctrl_c_ends_a_long_call(yard, rng):
    # It would take many minutes. The timer can fire only because the GIL is released.
    points = rng.uniform(-9, 9, (40000, 3))
    yard.add(volley.Shape.sphere(0.05), points)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background jobs start with it ignored
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        yard.visibility_matrix(points, points)


def test_a_pickle_of_release_1_1_loads(root, rng):
    """The sample is rooms.json as that release pickled it, and never changes."""
    old = pickle.loads((root / "tests/samples/rooms-1.pickle").read_bytes())
    world = volley.load(root / "tests/samples/rooms.json")
    starts, ends = rng.uniform(0, 10, (2, 5000, 3))
    ours, theirs = world.sweep(starts, ends), old.sweep(starts, ends)
    assert np.array_equal(theirs.object, ours.object) and np.array_equal(theirs.point, ours.point) and ours.hit.any()
    assert old.names == world.names and np.array_equal(old.areas.locate(starts), world.areas.locate(starts))

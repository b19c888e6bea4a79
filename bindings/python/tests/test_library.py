"""The binding against the C library itself."""

import csv
import io
import os
import subprocess

import numpy as np
import pytest
import volley
from volley import _structs


def test_structs_have_the_layout_of_the_headers(root):
    lines = ["#include <volley/io.h>"]
    for name, struct in vars(_structs).items():
        if isinstance(struct, np.dtype):
            c_name = "volley_" + name.rstrip("_")
            lines.append(f'_Static_assert(sizeof({c_name}) == {struct.itemsize}, "{name}");')
            for field, (_, offset) in struct.fields.items():
                lines.append(f'_Static_assert(offsetof({c_name}, {field.rstrip("_")}) == {offset}, "{name}");')
    assert len(lines) > 200
    subprocess.run(
        ["cc", "-fsyntax-only", f"-I{root}/include", "-xc", "-"], input="\n".join(lines), text=True, check=True
    )


@pytest.mark.parametrize("scene", ["rooms.json", "keep.bsp"])
@pytest.mark.parametrize("radius", [0, 0.25])
def test_answers_have_the_bits_of_the_command(root, rng, scene, radius):
    path = root / "tests/samples" / scene
    world = volley.load(path)
    starts, ends = rng.uniform(*world.bounds, (2, 2000, 3)).astype(np.float32)
    table = "x0,y0,z0,x1,y1,z1,radius\n" + "".join(
        ",".join(map(repr, [*row, radius])) + "\n" for row in np.hstack([starts, ends]).tolist()
    )
    printed = subprocess.run(
        [os.environ.get("VOLLEY", "volley"), "trace", path, "-"],
        input=table,
        text=True,
        capture_output=True,
        check=True,
    )
    rows = list(csv.DictReader(io.StringIO(printed.stdout)))
    expected = np.array(
        [[row[name] or 0 for name in ("fraction", "x", "y", "z", "nx", "ny", "nz", "primitive")] for row in rows],
        np.float32,
    )
    hits = world.sweep(starts, ends, radius=radius)
    assert np.array_equal(np.column_stack([hits.fraction, hits.end, hits.normal, hits.primitive]), expected)
    assert [volley.Outcome(each).name.lower() for each in hits.outcome] == [row["status"] for row in rows]
    assert 100 < hits.hit.sum() < 2000
    if not radius:
        assert np.array_equal(world.visible(starts, ends), ~hits.hit)
        cast = world.raycast(starts, ends - starts, np.linalg.norm(ends - starts, axis=1))
        assert np.array_equal(cast.object, hits.object)
        np.testing.assert_allclose(cast.distance, hits.distance, rtol=1e-3, atol=1e-3)

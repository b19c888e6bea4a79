"""Times Volley beside Open3D's RaycastingScene, from NumPy in to NumPy out, on equal threads.

Usage: python compare.py MESH_OR_TRI... Open3D gets its rays already packed as it wants them, which is not timed.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import open3d  # type: ignore[import-not-found,import-untyped,unused-ignore]
import volley
from numpy.typing import NDArray

Floats = NDArray[np.float32]
RAYS, PASSES = 1 << 18, 9
# Shares of the level's diagonal.
EYE_HEIGHT = 0.01


def read_triangles(path: Path) -> Floats:
    """The corners of a mesh, as (n, 3, 3)."""
    if path.suffix == ".tri":
        return np.fromfile(path, "<f4").reshape(-1, 3, 3)
    mesh = open3d.io.read_triangle_mesh(str(path))
    return np.asarray(np.asarray(mesh.vertices)[np.asarray(mesh.triangles)], np.float32)


def standing_eyes(corners: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Points above the triangles that face up, chosen by area."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).astype(np.float64)
    areas = normals[:, 2] * (normals[:, 2] > 0.7 * np.linalg.norm(normals, axis=1))
    chosen = corners[rng.choice(len(corners), count, p=areas / areas.sum())]
    points = np.einsum("nc,ncx->nx", rng.dirichlet([1, 1, 1], count), chosen)
    return np.asarray(points + [0, 0, EYE_HEIGHT * np.linalg.norm(np.ptp(corners, axis=(0, 1)))], np.float32)


def race(ours: Callable[[], Any], theirs: Callable[[], Any]) -> str:
    """Takes turns, and gives the best nanoseconds a ray of each, their ratio, and the share of answers that agree."""
    times: list[list[float]] = [[], []]
    for _ in range(PASSES):
        for own, call in zip(times, (ours, theirs), strict=True):
            time.sleep(0.01)  # The other's idle threads spin for a while
            began = time.perf_counter()
            call()
            own.append(time.perf_counter() - began)
    mine, other = np.min(times, axis=1) * 1e9 / RAYS
    agree = np.isclose(np.asarray(ours(), float), np.asarray(theirs(), float), rtol=1e-3, atol=1e-2).mean()
    return f"{mine:9.0f} {other:9.0f} {other / mine:6.2f} {agree:8.2%}"


def compare(path: Path, threads: int) -> None:
    """Prints a line for each workload."""
    corners, rng = read_triangles(path), np.random.default_rng(1)
    world, scene = volley.World(threads=threads), open3d.t.geometry.RaycastingScene(nthreads=threads)
    world.add(volley.Shape.mesh(corners.reshape(-1, 3), quality="high"), level=True)
    scene.add_triangles(
        open3d.core.Tensor(corners.reshape(-1, 3)),
        open3d.core.Tensor(np.arange(corners.size // 3, dtype=np.uint32).reshape(-1, 3)),
    )
    eyes, targets = standing_eyes(corners, RAYS, rng), standing_eyes(corners, RAYS, rng)
    # In a viewshed a few observers each look at a grid of spots, which come in rows.
    watchers, spots = np.repeat(eyes[:16], RAYS // 16, axis=0), targets[: RAYS // 16]
    spots = np.tile(spots[np.lexsort((spots[:, 0], np.round(64 * spots[:, 1] / np.ptp(spots[:, 1]))))], (16, 1))
    for name, starts, ends in (("random", eyes, targets), ("viewshed", watchers, spots)):
        lines = race_both(world, scene, starts, ends, threads)
        for kind, line in zip(("occlusion", "closest"), lines, strict=True):
            print(f"{path.stem:16} {threads:7} {name:9} {kind:10} {line}")


def race_both(world: volley.World, scene: Any, starts: Floats, ends: Floats, threads: int) -> tuple[str, str]:
    """Occlusion along the segments, and the closest hits in their directions."""
    offsets = ends - starts
    directions = offsets / np.maximum(np.linalg.norm(offsets, axis=1, keepdims=True), 1e-9)
    segments, rays = (open3d.core.Tensor.from_numpy(np.hstack([starts, way])) for way in (offsets, directions))
    return (
        race(lambda: world.visible(starts, ends), lambda: ~scene.test_occlusions(segments, 0, 1, threads).numpy()),
        race(
            lambda: world.raycast(starts, directions).distance, lambda: scene.cast_rays(rays, threads)["t_hit"].numpy()
        ),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("levels", nargs="+", type=Path, help="meshes with z up")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    print(f"{'level':16} threads {'rays':9} {'query':10} volley ns open3d ns  ratio    agree")
    for level in options.levels:
        compare(level, options.threads)

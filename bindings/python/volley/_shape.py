"""Shapes."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _structs
from ._arguments import exactly, floats, number, whole
from ._library import Handle, Vec3, check, cooked, core, pointer, record, workers

_QUALITIES = {"default": 0, "fast": 1, "high": 2}
_HOLE = 255


class Shape:
    """Geometry that never changes, and that any number of objects and worlds can share. Its class methods make one."""

    def __init__(self, create: Any, what: str, *arguments: Any) -> None:
        self._handle = Handle(core.volley_shape_release)
        check(create(None, *arguments, self._handle.out), what)

    @classmethod
    def sphere(cls, radius: float) -> "Shape":
        """A solid sphere around the origin."""
        return cls(core.volley_shape_create_sphere, "radius", ctypes.c_float(number("radius", radius)))

    @classmethod
    def capsule(cls, radius: float, half_length: float) -> "Shape":
        """A solid capsule whose axis runs `half_length` each way along z."""
        sizes = number("radius", radius), number("half_length", half_length)
        return cls(core.volley_shape_create_capsule, "radius or half_length", *map(ctypes.c_float, sizes))

    @classmethod
    def box(cls, half_extents: ArrayLike) -> "Shape":
        """A solid box around the origin."""
        return cls(
            core.volley_shape_create_box,
            "half_extents",
            Vec3(*exactly("half_extents", floats("half_extents", half_extents), 3)),
        )

    @classmethod
    def hull(cls, points: ArrayLike) -> "Shape":
        """The solid convex hull of (n, 3) points."""
        corners = exactly("points", floats("points", points), None, 3)
        desc = record(_structs.hull_desc, points=(corners.ctypes.data, 12), point_count=len(corners))
        return cls(core.volley_shape_create_hull, "points", pointer(desc))

    @classmethod
    def mesh(
        cls,
        vertices: ArrayLike,
        triangles: ArrayLike | None = None,
        *,
        materials: ArrayLike | None = None,
        one_sided: bool = False,
        quality: str = "default",
    ) -> "Shape":
        """A surface of triangles.

        `vertices` is (n, 3), and `triangles` is (m, 3) indices, counter-clockwise from the front; without it the
        vertices go three by three. `materials` has a number for each triangle. `quality` is "fast", "default" or
        "high", and never changes an answer.
        """
        if quality not in _QUALITIES:
            raise ValueError(f"quality must be one of {', '.join(_QUALITIES)}, not {quality!r}")
        corners = exactly("vertices", floats("vertices", vertices), None, 3)
        if triangles is None and len(corners) % 3:
            raise ValueError(f"without triangles, vertices must come in threes, and there are {len(corners)}")
        given = np.arange(len(corners)).reshape(-1, 3) if triangles is None else triangles
        indices = exactly("triangles", whole("triangles", given, 0, len(corners) - 1).astype(np.uint32), None, 3)
        desc = record(
            _structs.mesh_desc,
            vertices=(corners.ctypes.data, 12),
            vertex_count=len(corners),
            triangles=(indices.ctypes.data, 12),
            triangle_count=len(indices),
            flags=bool(one_sided),
            quality=_QUALITIES[quality],
            workers=workers(None).desc,
        )
        if materials is not None:
            numbers = exactly("materials", whole("materials", materials).astype(np.uint32), len(indices))
            desc["materials"] = numbers.ctypes.data, 4
        return cls(core.volley_shape_create_mesh, "vertices", pointer(desc))

    @classmethod
    def heightfield(cls, heights: ArrayLike, spacing: ArrayLike = 1.0) -> "Shape":
        """A surface on which `heights[j, i]` stands at x = i * spacing[0] and y = j * spacing[1].

        The cells around a NaN are holes.
        """
        grid = exactly("heights", floats("heights", heights), None, None)
        steps = floats("spacing", spacing)
        step_x, step_y = exactly("spacing", np.repeat(steps, 2) if steps.ndim == 0 else steps, 2)
        missing = np.isnan(grid)
        holes = np.ascontiguousarray(
            (missing[1:, 1:] | missing[1:, :-1] | missing[:-1, 1:] | missing[:-1, :-1]) * np.uint8(_HOLE)
        )
        if missing.any():
            grid = np.where(missing, np.float32(0) if missing.all() else np.nanmin(grid), grid)
        desc = record(
            _structs.heightfield_desc,
            rows=grid.shape[0],
            columns=grid.shape[1],
            spacing_x=step_x,
            spacing_y=step_y,
            heights=grid.ctypes.data,
            materials=holes.ctypes.data if missing.any() else 0,
        )
        return cls(core.volley_shape_create_heightfield, "heights or spacing", pointer(desc))

    def __reduce__(self) -> tuple[Any, ...]:
        return load_shape, (cooked(core.volley_shape_save, self._handle),)


def load_shape(saved: bytes) -> Shape:
    """The shape of cooked bytes."""
    return Shape(core.volley_shape_load, "a pickled shape", saved, ctypes.c_size_t(len(saved)))


def address_of(shape: Shape) -> int:
    """The pointer of an argument that must be a shape."""
    if not isinstance(shape, Shape):
        raise TypeError(f"shape must be a volley.Shape, not {type(shape).__name__}")
    return shape._handle.address

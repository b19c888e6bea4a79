"""Queries. Long ones go to the library in parts, between which Python can raise KeyboardInterrupt."""

import abc
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _structs
from ._arguments import SOLID, Floats, Ids, Rows, count, floats
from ._library import Handle, Records, Workers, check, core, pointer, record
from ._results import Hits, Moves, Nearest, Neighbours, Outcome, ids_of
from ._shape import Shape, address_of
from ._sight import look, observers_of, pairs_in

# The values of volley_query_kind.
_ANY_RAYS, _CLOSEST_SWEEPS, _WITHIN_RADIUS, _NEAREST = 2, 3, 13, 15
_CLOSEST_RAYCASTS, _ANY_RAYCASTS, _MOVES, _TRANSMITTANCES = 16, 17, 18, 19
_MAX_COORDINATE = 1e9
_PART_SECONDS = 0.05


def _parts(total: int, first: int, most: int = 1 << 20) -> Iterator[slice]:
    """Slices that cover the total, and grow for as long as the caller is quick with each."""
    start, length = 0, first
    while start < total:
        began = time.perf_counter()
        yield slice(start, min(start + length, total))
        start += length
        length = min(4 * length, most) if time.perf_counter() - began < _PART_SECONDS else length


def _steppable(rows: NDArray[Any]) -> NDArray[Any]:
    """The library steps forward through memory."""
    return rows if rows.strides[0] >= 0 else rows.copy()


def _vectors(rows: Floats) -> tuple[int, ...]:
    first, step = rows.ctypes.data, rows.strides[1]
    return first, first + step, first + 2 * step, rows.strides[0]


def _add_volume(
    rows: Rows,
    half_extents: ArrayLike | None,
    radius: ArrayLike,
    half_length: ArrayLike,
    rotation: ArrayLike | None,
    shape: Shape | None,
    skin: ArrayLike,
) -> None:
    if half_extents is None:
        rows.add(
            "volume__half_extents",
            "half_length",
            floats("half_length", half_length)[..., None] * np.array([0, 0, 1], np.float32),
            1,
        )
    elif np.any(floats("half_length", half_length)):
        raise ValueError("give half_extents for a box or half_length for a capsule, but not both")
    else:
        rows.floats("volume__half_extents", "half_extents", half_extents, 3)
    rows.floats("volume__radius", "radius", radius)
    rows.floats("skin", "skin", skin)
    if rotation is not None:
        rows.floats("volume__rotation", "rotation", rotation, 4)
    if shape is not None:
        rows.add("volume__shape", "shape", np.asarray(address_of(shape), np.uintp))


class Queries(abc.ABC):
    """What can be asked of a `World` or a `View`.

    Every call takes a `mask` of the contents that count, which is solid things by default, and most an entity to
    `ignore`. Both may have a value for each row. A row with a NaN is invalid: it is never visible and hits nothing.
    """

    @abc.abstractmethod
    def view(self) -> "View":
        """A snapshot of the world as it is now, which later edits do not change."""

    @property
    def bounds(self) -> Floats:
        """The least and the greatest corner of a box around all objects, as (2, 3)."""
        info = self.view()._info()
        return np.array([info["bounds"]["min"], info["bounds"]["max"]])

    def __len__(self) -> int:
        return int(self.view()._info()["object_count"])

    def visible(
        self, eyes: ArrayLike, targets: ArrayLike, *, mask: ArrayLike = SOLID, ignore: ArrayLike = 0
    ) -> NDArray[np.bool_]:
        """Whether nothing lies between each eye and its target."""
        rows = Rows()
        rows.floats("start", "eyes", eyes, 3)
        rows.floats("end", "targets", targets, 3)
        rows.filter(mask, ignore)
        outcomes = np.empty(len(rows), np.uint8)
        if rows.is_one_value("filter__mask") and rows.is_one_value("filter__pass_entity"):
            self.view()._cast(_ANY_RAYCASTS, rows.flat(), outcomes)
        else:
            self.view()._ask(_ANY_RAYS, _structs.ray, rows.flat(), outcomes)
        return np.asarray(outcomes == np.uint8(Outcome.CLEAR)).reshape(rows.shape)

    def raycast(
        self,
        origins: ArrayLike,
        directions: ArrayLike,
        max_distance: ArrayLike = np.inf,
        *,
        mask: int = SOLID,
        ignore: int = 0,
    ) -> Hits:
        """The first thing along each ray.

        Directions may have any length. Here `mask` and `ignore` are one value each.
        """
        rows = Rows()
        rows.floats("start", "origins", origins, 3)
        rows.floats("direction", "directions", directions, 3)
        rows.floats("range", "max_distance", max_distance)
        rows.filter(count("mask", mask), count("ignore", ignore))
        brief, hits, view = np.empty(len(rows), _structs.raycast_hit), np.empty(len(rows), _structs.hit), self.view()
        view._cast(_CLOSEST_RAYCASTS, rows.flat(), brief, hits)
        return Hits(
            hits.reshape(rows.shape),
            brief["outcome"].reshape(rows.shape),
            brief["distance"].reshape(rows.shape),
            view._ids,
        )

    def sweep(
        self,
        starts: ArrayLike,
        ends: ArrayLike,
        *,
        radius: ArrayLike = 0,
        half_length: ArrayLike = 0,
        half_extents: ArrayLike | None = None,
        shape: Shape | None = None,
        rotation: ArrayLike | None = None,
        skin: ArrayLike = 0,
        mask: ArrayLike = SOLID,
        ignore: ArrayLike = 0,
    ) -> Hits:
        """Where each moving shape is first stopped.

        It is a sphere with `radius`, a capsule along z with `half_length` too, a box with `half_extents`, any convex
        `shape`, or with none of those a point. `rotation` is a quaternion x, y, z, w. Contact comes when the gap falls
        to `skin`.
        """
        rows = Rows()
        rows.floats("start", "starts", starts, 3)
        rows.floats("end", "ends", ends, 3)
        _add_volume(rows, half_extents, radius, half_length, rotation, shape, skin)
        rows.filter(mask, ignore)
        hits, fields, view = np.empty(len(rows), _structs.hit), rows.flat(), self.view()
        view._ask(_CLOSEST_SWEEPS, _structs.sweep, fields, hits)
        with np.errstate(invalid="ignore", over="ignore"):
            distance = hits["fraction"] * np.linalg.norm(fields["end"] - fields["start"], axis=-1)
        return Hits(
            hits.reshape(rows.shape), hits["outcome"].reshape(rows.shape), distance.reshape(rows.shape), view._ids
        )

    def move(
        self,
        positions: ArrayLike,
        moves: ArrayLike,
        *,
        radius: ArrayLike = 0,
        half_length: ArrayLike = 0,
        half_extents: ArrayLike | None = None,
        shape: Shape | None = None,
        skin: ArrayLike = 0,
        step_height: ArrayLike = 0,
        max_slope: ArrayLike = 45,
        snap_distance: ArrayLike = 0,
        mask: ArrayLike = SOLID,
        ignore: ArrayLike = 0,
    ) -> Moves:
        """Moves characters for one tick: they slide, climb steps, and follow the ground down by `snap_distance`.

        `moves` includes gravity. The shape is as for `sweep`, but cannot be a point. `max_slope` is in degrees.
        """
        rows = Rows()
        rows.floats("position", "positions", positions, 3)
        rows.floats("move", "moves", moves, 3)
        if half_extents is None and shape is None and not np.any(floats("radius", radius)):
            raise ValueError("a character needs a radius, half_extents or a shape")
        _add_volume(rows, half_extents, radius, half_length, None, shape, skin)
        rows.floats("step_height", "step_height", step_height)
        rows.floats(
            "max_slope", "max_slope", np.where(np.equal(max_slope, 0), 1e-6, np.radians(floats("max_slope", max_slope)))
        )
        rows.floats("snap_distance", "snap_distance", snap_distance)
        rows.filter(mask, ignore)
        results, view = np.empty(len(rows), _structs.move_result), self.view()
        view._ask(_MOVES, _structs.move, rows.flat(), results)
        return Moves(results.reshape(rows.shape), view._ids)

    def transmittance(
        self, starts: ArrayLike, ends: ArrayLike, *, mask: ArrayLike = SOLID, ignore: ArrayLike = 0
    ) -> Floats:
        """The share of light that gets through smoke and leaves along each segment.

        It is 0 if anything else is in the way.
        """
        rows = Rows()
        rows.floats("start", "starts", starts, 3)
        rows.floats("end", "ends", ends, 3)
        rows.filter(mask, ignore)
        results = np.empty(len(rows), _structs.transmittance)
        self.view()._ask(_TRANSMITTANCES, _structs.light_ray, rows.flat(), results)
        return np.asarray(results["transmittance"], np.float32).reshape(rows.shape)

    def nearest(
        self,
        points: ArrayLike,
        k: int = 1,
        max_distance: ArrayLike = np.inf,
        *,
        mask: ArrayLike = SOLID,
        ignore: ArrayLike = 0,
    ) -> Nearest:
        """The `k` objects whose surfaces are nearest to each point."""
        rows, k = Rows(), count("k", k, 1)
        rows.floats("centre", "points", points, 3)
        rows.floats("radius", "max_distance", np.minimum(floats("max_distance", max_distance), _MAX_COORDINATE))
        rows.filter(mask, ignore)
        lists, found, view = (
            np.empty(len(rows), _structs.list_),
            np.zeros((len(rows), k), _structs.neighbour),
            self.view(),
        )
        view._ask(_NEAREST, _structs.ball, rows.flat(), lists, found)
        found[np.arange(k) >= lists["count"][:, None]] = (0, 0), np.inf, np.nan, 0, 0
        shaped = found.reshape(*rows.shape, k)
        return Nearest(ids_of(shaped["object"], view._ids), shaped["distance"], shaped["point"])

    def within(
        self, points: ArrayLike, radius: ArrayLike, *, mask: ArrayLike = SOLID, ignore: ArrayLike = 0
    ) -> Neighbours:
        """All the objects that reach within the radius of each point."""
        rows = Rows()
        rows.floats("centre", "points", points, 3)
        rows.floats("radius", "radius", np.minimum(floats("radius", radius), _MAX_COORDINATE))
        rows.filter(mask, ignore)
        lists, fields, view = np.zeros(len(rows), _structs.list_), rows.flat(), self.view()
        objects, room = [np.empty(0, np.int64)], 16
        for part in _parts(len(rows), 1024, 8192):
            # A list's count is the true one, so a second try always has room.
            while True:
                found = np.empty((part.stop - part.start, room), _structs.object)
                view._ask(
                    _WITHIN_RADIUS,
                    _structs.ball,
                    {field: values[part] for field, values in fields.items()},
                    lists[part],
                    found,
                )
                if lists["count"][part].max() <= room:
                    break
                room = int(lists["count"][part].max())
            objects.append(ids_of(found[np.arange(room) < lists["count"][part, None]], view._ids))
        counts = lists["count"].astype(np.int64)
        return Neighbours(counts.reshape(rows.shape), np.repeat(np.arange(len(rows)), counts), np.concatenate(objects))

    def visibility_matrix(
        self,
        observers: ArrayLike,
        targets: ArrayLike,
        *,
        facing: ArrayLike | None = None,
        fov: ArrayLike = 360,
        max_distance: ArrayLike = np.inf,
        mask: ArrayLike = SOLID,
        observer_entities: ArrayLike = 0,
    ) -> NDArray[np.bool_]:
        """Whether each observer sees each target, with no rays built. It has the observers' axes, then the targets'.

        The other arguments are for each observer, as in `Sight.update`.
        """
        eyes = observers_of(observers, "observers", facing, fov, max_distance, mask, observer_entities)
        spots, view = floats("targets", targets, 3), self.view()
        points, flat_eyes = np.ascontiguousarray(spots.reshape(-1, 1, 3)), eyes.ravel()
        seen = np.zeros((eyes.size, len(points)), np.bool_)
        sight = view._workers.create(core.volley_sight_create, core.volley_sight_destroy)
        for first in range(0, eyes.size, 1024):
            group = flat_eyes[first : first + 1024]
            for part in _parts(len(points), 8192 // len(group), (1 << 18) // len(group)):
                pairs = pairs_in(look(sight, view, group, points[part]), "seen")
                seen[pairs[:, 0], part.start + pairs[:, 1]] = True
        return seen.reshape(eyes.shape + spots.shape[:-1])


class View(Queries):
    """A world as one commit left it. It never changes, outlives its world, and any number of threads may query it."""

    def __init__(self, world: Any, ids: Ids, workers: Workers) -> None:
        self._handle, self._ids, self._workers = Handle(core.volley_view_release), ids, workers
        check(core.volley_world_acquire_view(world, self._handle.out), "taking a view")

    def view(self) -> "View":
        """Itself."""
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a View cannot be pickled, but its World can")

    def _info(self) -> Any:
        info = record(_structs.view_info)
        check(core.volley_view_get_info(self._handle, pointer(info)), "the view")
        return info[0]

    def _run(self, kind: int, requests: Records, results: NDArray[Any], items: Records | None) -> None:
        query = record(
            _structs.query,
            kind=kind,
            count=len(results),
            requests=requests.ctypes.data,
            request_size=requests.itemsize,
            results=results.ctypes.data,
            result_size=results.itemsize,
        )
        if items is not None:
            query[["items", "item_size", "capacity"]] = items.ctypes.data, items.itemsize, items.size // len(items)
        self._workers.run(self._handle, query)

    def _ask(
        self,
        kind: int,
        struct: np.dtype[np.void],
        fields: dict[str, NDArray[Any]],
        results: NDArray[Any],
        items: Records | None = None,
    ) -> None:
        """Requests that the library takes as structs. Only a part's are built at a time."""
        for part in _parts(len(results), 4096, 1 << 16):
            requests = record(
                struct, part.stop - part.start, **{field: values[part] for field, values in fields.items()}
            )
            self._run(kind, requests, results[part], None if items is None else items[part])

    def _cast(
        self, kind: int, fields: dict[str, NDArray[Any]], results: NDArray[Any], items: Records | None = None
    ) -> None:
        """Raycasts, which the library reads from the caller's own arrays."""
        for part in _parts(len(results), 1 << 16):
            own = {field: _steppable(values[part]) for field, values in fields.items()}
            second = "end" if "end" in own else "direction"
            # The library takes strides that are all 0 for a mistake.
            starts = own["start"] if own["start"].strides[0] or own[second].strides[0] else own["start"].copy()
            casts = record(
                _structs.raycasts,
                origins=_vectors(starts),
                **{field: values[0] for field, values in own.items() if field.startswith("filter")},
            )
            casts[f"{second}s"] = _vectors(own[second])
            if "range" in own:
                casts["ranges"] = own["range"].ctypes.data, own["range"].strides[0]
            self._run(kind, casts, results[part], None if items is None else items[part])

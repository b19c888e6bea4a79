"""Who sees whom."""

import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _structs
from ._arguments import SOLID, Floats, Ids, Rows, floats, number, whole
from ._library import Handle, Records, check, copy_of, core, pointer, record

if TYPE_CHECKING:
    from ._queries import Queries, View

_MOST_POINTS = 32
_GRADED = 1


def _limit(name: str, value: ArrayLike, unit: float) -> Floats:
    """As for the command, 0 means 0. In the library it means no limit, which is inf here."""
    given = floats(name, value)
    return np.where(given == np.inf, 0, np.where(given == 0, 1e-30, given * np.float32(unit))).astype(np.float32)


def observers_of(
    eyes: ArrayLike,
    name: str,
    facing: ArrayLike | None,
    fov: ArrayLike,
    reach: ArrayLike,
    mask: ArrayLike,
    entities: ArrayLike,
) -> Records:
    """A volley_observer for each row, in the rows' shape. Its id is its place."""
    rows = Rows()
    rows.floats("eye", name, eyes, 3)
    if facing is not None:
        rows.floats("facing", "facing", facing, 3)
    elif np.any(floats("fov", fov) < 360):
        raise ValueError("fov needs a facing")
    rows.add("field_of_view", "fov", _limit("fov", np.where(floats("fov", fov) >= 360, np.inf, fov), np.pi / 180))
    rows.add("range", "max_distance", _limit("max_distance", reach, 1))
    rows.add("mask", "mask", whole("mask", mask, 1))
    rows.add("entity", "observer_entities", whole("observer_entities", entities))
    return record(_structs.observer, len(rows), id=np.arange(len(rows)), **rows.flat()).reshape(rows.shape)


def look(
    sight: Handle, view: "View", observers: Records, points: Floats, entities: Ids | int = 0, **options: Any
) -> np.void:
    """One update. `points` is (targets, points, 3) without gaps."""
    places = np.arange(len(points), dtype=np.uintp)
    targets = record(
        _structs.target,
        len(points),
        id=places,
        entity=entities,
        point_count=points.shape[1],
        points=places * np.uintp(12 * points.shape[1]) + np.uintp(points.ctypes.data),
    )
    frame = record(
        _structs.sight_frame,
        observers=observers.ctypes.data,
        observer_count=len(observers),
        observer_size=observers.itemsize,
        targets=targets.ctypes.data,
        target_count=len(targets),
        target_size=targets.itemsize,
        **options,
    )
    results = record(_structs.sight_results)
    check(core.volley_sight_update(sight, view._handle, pointer(frame)), "sight")
    check(core.volley_sight_get_results(sight, pointer(results)), "sight")
    first: np.void = results[0]
    return first


def pairs_in(results: np.void, name: str) -> Ids:
    """One of the lists of an update, as (n, 2) observers and targets."""
    return copy_of(results[name], np.uint32, 3 * int(results[f"{name}_count"])).reshape(-1, 3)[:, :2].astype(np.int64)


@dataclass(frozen=True)
class Sightings:
    """The results of one update. Each list is (n, 2): an observer's row and a target's, in order."""

    seen: Ids
    entered: Ids  #: Seen now, and not at the last update
    left: Ids  #: Seen then, and not now
    #: If it was graded, a record for each of `seen`, with the fields share, transmittance, distance and angle, in
    #: degrees
    grades: NDArray[np.void] | None


class Sight:
    """Follows who sees whom from frame to frame. Observers and targets are known by their rows, so keep their order."""

    def __init__(self) -> None:
        self._handle: Handle | None = None
        self._lock = threading.Lock()

    def update(
        self,
        world: "Queries",
        eyes: ArrayLike,
        targets: ArrayLike,
        *,
        facing: ArrayLike | None = None,
        fov: ArrayLike = 360,
        max_distance: ArrayLike = np.inf,
        mask: ArrayLike = SOLID,
        observer_entities: ArrayLike = 0,
        target_entities: ArrayLike = 0,
        graded: bool = False,
        threshold: float = 0,
    ) -> Sightings:
        """Finds who sees whom in a world or view.

        `targets` is (m, 3), or (m, k, 3) for up to 32 points each, of which one must be seen. `fov` is the cone's full
        angle in degrees. The objects of an observer's or target's own entity hide nothing. If it is `graded`, smoke and
        leaves dim sight and do not block it, and a point is seen if more than `threshold` of its light gets through.
        """
        observers = observers_of(eyes, "eyes", facing, fov, max_distance, mask, observer_entities).ravel()
        points = floats("targets", targets, 3)
        if points.ndim > 3 or (points.ndim == 3 and points.shape[1] > _MOST_POINTS):
            raise ValueError(
                f"targets must have the shape (m, 3), or (m, k, 3) with k up to {_MOST_POINTS}, not {points.shape}"
            )
        points = np.ascontiguousarray(points if points.ndim == 3 else points.reshape(-1, 1, 3))
        entities = whole("target_entities", target_entities)
        if entities.shape not in ((), points.shape[:1]):
            raise ValueError(f"target_entities must have the shape {points.shape[:1]}, not {entities.shape}")
        view = world.view()
        with self._lock:
            self._handle = self._handle or view._workers.create(core.volley_sight_create, core.volley_sight_destroy)
            results = look(
                self._handle,
                view,
                observers,
                points,
                entities,
                flags=_GRADED if graded else 0,
                threshold=number("threshold", threshold),
            )
            grades = copy_of(results["grades"], _structs.grade, results["seen_count"]) if graded else None
            if grades is not None:
                grades["angle"] = np.degrees(grades["angle"])
                grades = grades[["share", "transmittance", "distance", "angle"]]
            return Sightings(pairs_in(results, "seen"), pairs_in(results, "entered"), pairs_in(results, "left"), grades)

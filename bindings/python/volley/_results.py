"""What queries return. The arrays are views of what the library wrote, with the shape of the call's rows."""

import enum
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import Floats, Ids
from ._library import Records


class Outcome(enum.IntEnum):
    """How one request ended."""

    CLEAR = 1  #: Nothing blocks it
    HIT = 2
    INSIDE = 3  #: It starts in a solid
    INVALID = 4  #: It has a NaN, an infinity, a negative size or a value past 1e9


_ADDED_TO_DISTANCE = np.array([np.nan, np.inf, 0, 0, np.nan], np.float32)  # By outcome


def ids_of(handles: Records, ids: Ids) -> Ids:
    """The id of each handle, or -1. `ids` has the id at each index, and one more entry."""
    return np.where(handles["generation"] != 0, ids[handles["index"]], -1)


class _Field:
    """An attribute that is one field of a result's records."""

    def __init__(self, name: str, doc: str) -> None:
        self._name, self.__doc__ = name, doc

    def __get__(self, result: Any, owner: object = None) -> NDArray[Any]:
        return self if result is None else result._records[self._name]  # type: ignore[return-value]


class Hits:
    """The first thing that blocks each ray or sweep. Where nothing does, most fields are zero."""

    outcome = _Field("outcome", "An `Outcome` for each row.")
    fraction = _Field("fraction", "The share of the way that was made.")
    end = _Field("end", "Where it stops: a little short of the contact, so that it is a valid start.")
    point = _Field("point", "The contact, on the surface that was hit.")
    normal = _Field("normal", "Of unit length, facing the mover.")
    primitive = _Field("primitive", "The triangle or brush.")
    contents = _Field("contents", "The primitive's bits.")
    material = _Field("material", "The primitive's number.")

    def __init__(self, records: Records, outcomes: NDArray[np.uint32], distance: Floats, ids: Ids) -> None:
        self._records, self._outcomes, self._distance, self._ids = records, outcomes, distance, ids

    @cached_property
    def hit(self) -> NDArray[np.bool_]:
        """Whether something blocks it, or it starts inside."""
        return np.asarray(self._outcomes >> np.uint32(1) == np.uint32(Outcome.HIT >> 1))

    @cached_property
    def distance(self) -> Floats:
        """In the world's units. It is inf if the way is clear, and NaN if the row is invalid."""
        # Adding is quicker than choosing, and adding 0 keeps the bits.
        return np.asarray(self._distance + _ADDED_TO_DISTANCE.take(self._outcomes))

    @cached_property
    def object(self) -> Ids:
        """The id of what was hit, or -1."""
        return ids_of(self._records["object"], self._ids)


class Moves:
    """Where each character ends."""

    outcome = _Field("outcome", "HIT if it touched anything, and INSIDE if it is stuck.")
    position = _Field("position", "A valid start for the next move.")
    remaining = _Field("remaining", "The move, less what stopped it. Over the tick, it is the velocity to keep.")
    ground_normal = _Field("ground_normal", "Of what it stands on; zero in the air.")

    def __init__(self, records: Records, ids: Ids) -> None:
        self._records, self._ids = records, ids

    @property
    def on_ground(self) -> NDArray[np.bool_]:
        """Whether it ends on ground that it can stand on."""
        return np.asarray(self._records["flags"] & 1 != 0)

    @property
    def ground(self) -> Ids:
        """The id of what it stands on, or -1."""
        return ids_of(self._records["ground"], self._ids)


@dataclass(frozen=True)
class Nearest:
    """The nearest objects to each point, nearest first along the last axis. Unused places have -1, inf and NaN."""

    object: Ids
    distance: Floats
    point: Floats


@dataclass(frozen=True)
class Neighbours:
    """The objects around each point, as pairs: `object[i]` is near the point in row `row[i]`, counted flat."""

    count: Ids
    row: Ids
    object: Ids

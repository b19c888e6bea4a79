"""Checks the caller's arrays, and lines them up as rows. Every error names its argument."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float32]
Ids = NDArray[np.int64]
SOLID = 1
_ONLY_LISTED = 8


def _array(name: str, value: ArrayLike, kinds: str, wanted: str) -> NDArray[Any]:
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} is not a regular array: {error}") from None
    if array.dtype.kind not in kinds and array.size:
        raise TypeError(f"{name} must hold {wanted}, not {array.dtype}")
    return array


def floats(name: str, value: ArrayLike, width: int = 0) -> Floats:
    """As float32, and not copied if it is that already. With a width, its last axis must be that long."""
    array = _array(name, value, "fiu", "real numbers")
    if width and array.shape == (0,):
        array = array.reshape(0, width)
    if width and array.shape[-1:] != (width,):
        raise ValueError(f"{name} must have the shape (..., {width}), not {array.shape}")
    if np.ma.is_masked(value):
        array = np.where(np.ma.getmaskarray(np.ma.asarray(value)), np.nan, array)
    with np.errstate(over="ignore"):
        return array.astype(np.float32, copy=False)


def whole(name: str, value: ArrayLike, low: int = 0, high: int = 2**32 - 1) -> Ids:
    """Whole numbers from `low` to `high`."""
    array = _array(name, value, "iu", "whole numbers")
    if array.size and (array.min() < low or array.max() > high):
        raise ValueError(f"{name} must lie from {low} to {high}")
    return array.astype(np.int64)


def exactly(name: str, array: NDArray[Any], *shape: int | None) -> NDArray[Any]:
    """The array without gaps, if it has that shape. None stands for any length."""
    if array.ndim != len(shape) or any(
        wanted not in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
    ):
        raise ValueError(f"{name} must have the shape {str(shape).replace('None', 'n')}, not {array.shape}")
    return np.array(array, order="C") if not array.flags.c_contiguous else array


def number(name: str, value: ArrayLike) -> float:
    """One real number."""
    return float(exactly(name, floats(name, value)))


def count(name: str, value: ArrayLike, low: int = 0, high: int = 2**32 - 1) -> int:
    """One whole number."""
    return int(exactly(name, whole(name, value, low, high)))


class Rows:
    """The arguments of one call, broadcast against each other and flattened to a row for each request."""

    def __init__(self) -> None:
        self.shape: tuple[int, ...] = ()
        self._arrays: dict[str, tuple[NDArray[Any], int]] = {}

    def add(self, field: str, name: str, array: NDArray[Any], axes: int = 0) -> None:
        """Takes an argument for a field of the requests. Its last `axes` belong to one row."""
        own = array.shape[: array.ndim - axes]
        try:
            self.shape = np.broadcast_shapes(self.shape, own)
        except ValueError:
            raise ValueError(
                f"{name} has the shape {array.shape}, which does not broadcast with the {self.shape} rows before it"
            ) from None
        self._arrays[field] = array, axes

    def floats(self, field: str, name: str, value: ArrayLike, width: int = 0) -> None:
        """The same for numbers, or with a width for vectors."""
        self.add(field, name, floats(name, value, width), int(width > 0))

    def filter(self, mask: ArrayLike, ignore: ArrayLike) -> None:
        """As for the command, a mask of 0 finds nothing. In the library it would find everything."""
        masks = whole("mask", mask)
        self.add("filter__mask", "mask", masks)
        self.add("filter__flags", "mask", np.where(masks == 0, _ONLY_LISTED, 0))
        self.add("filter__pass_entity", "ignore", whole("ignore", ignore))

    def __len__(self) -> int:
        return math.prod(self.shape)

    def flat(self) -> dict[str, NDArray[Any]]:
        """Each field's rows. They are views wherever one stride can step through them."""
        tails = {field: array.shape[array.ndim - axes :] for field, (array, axes) in self._arrays.items()}
        return {
            field: np.broadcast_to(array, self.shape + tails[field]).reshape(len(self), *tails[field])
            for field, (array, _) in self._arrays.items()
        }

    def is_one_value(self, field: str) -> bool:
        """Whether every row has the same."""
        array, axes = self._arrays[field]
        return array.ndim == axes

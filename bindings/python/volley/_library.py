"""The C libraries, through ctypes, which releases the GIL for every call."""

import ctypes
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _structs

Records = NDArray[np.void]
_OUT_OF_MEMORY = 1


class VolleyError(ValueError):
    """The library refused a call. The message names the cause."""


class Vec3(ctypes.Structure):
    """volley_vec3, to pass by value."""

    _fields_ = (("x", ctypes.c_float), ("y", ctypes.c_float), ("z", ctypes.c_float))


class Strided(ctypes.Structure):
    """volley_array, to pass by value."""

    _fields_ = (("data", ctypes.c_void_p), ("stride", ctypes.c_size_t))


class Index(ctypes.Structure):
    """The handle of an object, area or link, to pass by value."""

    _fields_ = (("index", ctypes.c_uint32), ("generation", ctypes.c_uint32))


def _open(name: str, results: dict[str, Any]) -> ctypes.CDLL:
    library = ctypes.CDLL(str(Path(__file__).with_name(f"lib{name}_python.so")))
    for function, result in results.items():
        getattr(library, function).restype = result
    return library


core = _open(
    "volley",
    {
        "volley_status_message": ctypes.c_char_p,
        "volley_version": ctypes.c_char_p,
        "volley_isa_name": ctypes.c_char_p,
        "volley_world_edits": ctypes.c_void_p,
    },
)


@functools.cache
def readers() -> ctypes.CDLL:
    """libvolley_io, which is slow to load and which many programs never need."""
    return _open(
        "volley_io",
        {
            "volley_scene_world": ctypes.c_void_p,
            "volley_scene_areas": ctypes.c_void_p,
            "volley_scene_area_count": ctypes.c_size_t,
            "volley_scene_object_name": ctypes.c_char_p,
            "volley_scene_area_name": ctypes.c_char_p,
            "volley_scene_note": ctypes.c_char_p,
            "volley_scene_spawn": ctypes.c_bool,
        },
    )


def version() -> str:
    """The version of the C library."""
    return str(core.volley_version().decode())


def check(status: int, what: str) -> None:
    """Raises unless the status is VOLLEY_OK."""
    if status:
        raise (MemoryError if status == _OUT_OF_MEMORY else VolleyError)(
            f"{what}: {core.volley_status_message(status).decode()}"
        )


class Handle:
    """Owns a pointer of the library's.

    Once freed it is null, which the library refuses, so no order of deletion can crash.
    """

    def __init__(self, free: Callable[[ctypes.c_void_p], object]) -> None:
        self._as_parameter_ = ctypes.c_void_p()
        self._free = free

    @property
    def out(self) -> Any:
        """Where a function that creates it puts the pointer."""
        return ctypes.byref(self._as_parameter_)

    @property
    def address(self) -> int:
        """The pointer, for a field of a struct."""
        return self._as_parameter_.value or 0

    def __del__(self) -> None:
        pointer = self._as_parameter_.__class__(self._as_parameter_.value)
        self._as_parameter_.value = None
        self._free(pointer)


class Part:
    """A pointer to something that another handle owns."""

    def __init__(self, owner: "Handle | Part", find: Callable[[Any], int | None]) -> None:
        self._owner, self._find = owner, find

    @property
    def _as_parameter_(self) -> ctypes.c_void_p:
        return ctypes.c_void_p(self._find(self._owner))


def pointer(array: NDArray[Any]) -> Any:
    """An argument that points to the array, and keeps it alive."""
    return array.ctypes.data_as(ctypes.c_void_p)


def strided(array: NDArray[Any] | None) -> Strided:
    """The rows of an array, which the caller keeps alive."""
    return Strided() if array is None else Strided(array.ctypes.data, array.strides[0])


def record(struct: np.dtype[np.void], count: int = 1, /, **fields: Any) -> Records:
    """Structs with these fields, and their size if they have one. Two underscores lead into a nested struct."""
    made = np.zeros(count, struct)
    if struct.names and struct.names[0] == "size":
        made["size"] = struct.itemsize
    for path, value in fields.items():
        functools.reduce(np.ndarray.__getitem__, path.split("__"), made)[...] = value
    return made


def copy_of(address: Any, struct: Any, count: Any) -> NDArray[Any]:
    """A copy of an array in the library's memory."""
    return np.frombuffer(ctypes.string_at(int(address), int(count) * np.dtype(struct).itemsize), struct).copy()


def cooked(save: Any, handle: Any) -> bytes:
    """What one of the library's `save` functions writes."""
    size = ctypes.c_size_t()
    check(save(handle, None, size, ctypes.byref(size)), "saving")
    room = ctypes.create_string_buffer(size.value)
    check(save(handle, room, size, ctypes.byref(size)), "saving")
    return room.raw


class Workers:
    """A pool of threads, and the batches that use it.

    Each call takes a batch of its own, so any thread may make one.
    """

    def __init__(self, threads: int | None) -> None:
        self._pool = Handle(core.volley_pool_release)
        check(
            core.volley_pool_create(pointer(record(_structs.pool_desc, thread_count=threads or 0)), self._pool.out),
            "threads",
        )
        self._desc = record(_structs.workers_desc)
        self._idle: list[Handle] = []

    @property
    def desc(self) -> int:
        """The address of a volley_workers_desc."""
        self._desc["pool"] = self._pool.address
        return self._desc.ctypes.data

    def create(self, create: Any, destroy: Any) -> Handle:
        """A new batch or sight."""
        made = Handle(destroy)
        check(create(pointer(record(_structs.batch_desc, workers=self.desc)), made.out), "starting a batch")
        return made

    def run(self, view: Handle, query: Records) -> None:
        """Answers one query."""
        try:
            batch = self._idle.pop()
        except IndexError:
            batch = self.create(core.volley_batch_create, core.volley_batch_destroy)
        status = core.volley_batch_run(batch, view, pointer(query), ctypes.c_size_t(1))
        self._idle.append(batch)
        check(status, "tracing")


@functools.cache
def workers(threads: int | None) -> Workers:
    """Worlds with the same number of threads share them."""
    return Workers(threads)

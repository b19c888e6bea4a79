"""Loading files."""

import ctypes
import itertools
import os
import warnings

import numpy as np

from . import _structs
from ._areas import Areas
from ._arguments import number
from ._library import Handle, Part, VolleyError, check, core, pointer, readers, record
from ._world import World, world_desc

_WORLD_ONLY, _NO_PATCHES, _AREAS, _Y_UP = 1, 2, 4, 8
_OUT_OF_MEMORY, _FILE = 1, 21


def _text(raw: bytes | None) -> str | None:
    return None if raw is None else raw.decode(errors="replace")


def load(
    path: str | os.PathLike[str],
    *,
    world_only: bool = False,
    patches: bool = True,
    areas: bool = True,
    up: str = "z",
    height_scale: float = 1,
    height_offset: float = 0,
    threads: int | None = None,
    isa: str = "best",
) -> World:
    """Loads any level, mesh, heightmap or scene that the `volley` command reads. What it leaves out is a warning.

    `world_only` leaves out a level's entity models, such as doors. Without `areas` a level loads faster. `up="y"`
    stands a mesh with y up upright. A heightmap's sample s stands at s * height_scale + height_offset. It raises
    OSError if the file cannot be read.
    """
    if up not in ("y", "z"):
        raise ValueError(f"up must be 'y' or 'z', not {up!r}")
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a str or a path, not {type(path).__name__}")
    if number("height_scale", height_scale) == 0 or b"\0" in os.fsencode(path):
        raise ValueError("height_scale cannot be 0" if height_scale == 0 else "path cannot hold a null character")
    io, made = readers(), world_desc(threads, isa)
    flags = _WORLD_ONLY * bool(world_only) + _NO_PATCHES * (not patches) + _AREAS * bool(areas) + _Y_UP * (up == "y")
    desc = record(
        _structs.scene_desc,
        world=made.ctypes.data,
        flags=flags,
        height_scale=height_scale,
        height_offset=number("height_offset", height_offset),
    )
    scene, message = Handle(io.volley_scene_destroy), ctypes.create_string_buffer(4096)
    status = io.volley_scene_load(os.fsencode(path), pointer(desc), scene.out, message, ctypes.c_size_t(len(message)))
    if status:
        raise {_OUT_OF_MEMORY: MemoryError, _FILE: OSError}.get(status, VolleyError)(_text(message.value))
    for note in itertools.takewhile(bool, (io.volley_scene_note(scene, ctypes.c_size_t(i)) for i in itertools.count())):
        warnings.warn(str(_text(note)), stacklevel=2)

    world = World.__new__(World)
    world._adopt(Part(scene, io.volley_scene_world), threads)
    handles, found = np.zeros(len(world), _structs.object), ctypes.c_size_t()
    check(
        core.volley_view_get_objects(
            world.view()._handle, pointer(handles), ctypes.c_size_t(len(handles)), ctypes.byref(found)
        ),
        "loading",
    )
    world._handles, world._ids, world._view = handles, None, None
    world.names = {i: name for i in range(len(handles)) if (name := _text(io.volley_scene_object_name(scene, i)))}
    world.areas = Areas(
        Part(scene, io.volley_scene_areas),
        [_text(io.volley_scene_area_name(scene, i)) for i in range(io.volley_scene_area_count(scene))],
    )
    eye, facing = np.zeros(3, np.float32), np.zeros(3, np.float32)
    if io.volley_scene_spawn(scene, pointer(eye), pointer(facing)):
        world.spawn = eye, facing
    return world

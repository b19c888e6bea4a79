"""Worlds."""

import ctypes
import threading
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _structs
from ._areas import Areas
from ._arguments import SOLID, Floats, Ids, Rows, count, whole
from ._library import Handle, Index, Part, Records, check, cooked, core, pointer, record, strided, workers
from ._queries import Queries, View
from ._shape import Shape, address_of, load_shape

_LEVEL = 1
_ISAS = [core.volley_isa_name(isa).decode() for isa in range(6)]
_PICKLE_VERSION = 1


def world_desc(threads: int | None, isa: str) -> Records:
    """A volley_world_desc."""
    if isa not in _ISAS:
        raise ValueError(f"isa must be one of {', '.join(_ISAS)}, not {isa!r}")
    return record(
        _structs.world_desc,
        workers=workers(None if threads is None else count("threads", threads, 1, 1024)).desc,
        isa=_ISAS.index(isa),
    )


class World(Queries):
    """Objects to query. Each has an id, which counts from 0 and is never used again.

    Edits take effect together at the next `commit`, which any query makes by itself. Worlds can be pickled.
    """

    def __init__(self, *, threads: int | None = None, isa: str = "best") -> None:
        """An empty world. By default it works on all the cores that the process may use."""
        made = Handle(core.volley_world_destroy)
        check(core.volley_world_create(pointer(world_desc(threads, isa)), made.out), "isa")
        self._adopt(made, threads)

    def _adopt(self, handle: Handle | Part, threads: int | None) -> None:
        self._world, self._edits, self._threads = handle, Part(handle, core.volley_world_edits), threads
        self._lock = threading.RLock()
        self._view: View | None = None
        self._handles = np.zeros(0, _structs.object)  # By id. A removed object's generation is 0
        self._ids: Ids | None = None  # By index, once it has been worked out
        self.areas = Areas()  #: Its regions, for routes
        self.names: dict[int, str] = {}  #: Of the objects that a file named, by id
        self.spawn: tuple[Floats, Floats] | None = None  #: The eye and the facing of a level's first player start

    def commit(self) -> None:
        """Applies the edits now, so that the next query does not have to."""
        self.view()

    def view(self) -> View:
        """A snapshot of the world as it is now, which later edits do not change."""
        with self._lock:
            if self._view is None:
                check(core.volley_world_commit(self._world), "committing")
                if self._ids is None:
                    alive = np.flatnonzero(self._handles["generation"])
                    self._ids = np.full(int(self._handles["index"].max(initial=0)) + 1, -1)
                    self._ids[self._handles["index"][alive]] = alive
                self._view = View(self._world, self._ids, workers(self._threads))
            return self._view

    def _add_described(self, descs: Records) -> Ids:
        with self._lock:
            added = np.zeros(len(descs), _structs.object)
            check(
                core.volley_edits_add(self._edits, ctypes.c_size_t(len(descs)), strided(descs), pointer(added)),
                "position, rotation, scale, density or opacity",
            )
            self._handles = np.concatenate([self._handles, added])
            self._view = self._ids = None
            return np.arange(len(self._handles) - len(added), len(self._handles))

    def add(
        self,
        shape: Shape,
        position: ArrayLike = (0, 0, 0),
        rotation: ArrayLike = (0, 0, 0, 1),
        scale: ArrayLike = 1,
        *,
        contents: ArrayLike = SOLID,
        entity: ArrayLike = 0,
        density: ArrayLike = 0,
        opacity: ArrayLike = 0,
        level: bool = False,
    ) -> Any:
        """Adds an object for each row, and returns their ids: an array, or for one position an int.

        The shape is scaled by one factor or by (..., 3), turned by a quaternion x, y, z, w, and then moved. `contents`
        are the bits that masks find. `entity` is the caller's number for what it is part of. `density` and `opacity`
        make it smoke or leaves. `level` marks what never moves, which is traced first.
        """
        rows = Rows()
        rows.floats("position", "position", position, 3)
        rows.floats("rotation", "rotation", rotation, 4)
        rows.floats("scale", "scale", np.repeat(scale, 3) if np.ndim(scale) == 0 else scale, 3)
        rows.add("contents", "contents", whole("contents", contents, 1))
        rows.add("entity", "entity", whole("entity", entity))
        rows.floats("density", "density", density)
        rows.floats("opacity", "opacity", opacity)
        fields = rows.flat()
        if not fields["scale"].all():
            raise ValueError("scale cannot be 0")
        ids = self._add_described(
            record(_structs.object_desc, len(rows), shape=address_of(shape), flags=_LEVEL if level else 0, **fields)
        )
        return ids.reshape(rows.shape) if rows.shape else int(ids[0])

    def _edit(self, function: Any, what: str, objects: ArrayLike, *values: tuple[str, ArrayLike | None, int]) -> Ids:
        """Each value is a name, an argument and its width, which is 0 for booleans."""
        with self._lock:
            rows = Rows()
            rows.add("objects", "objects", whole("objects", objects, 0, len(self._handles) - 1))
            for name, value, width in values:
                if value is not None and width:
                    rows.floats(name, name, value, width)
                elif value is not None:
                    rows.add(name, name, np.asarray(value, np.bool_))
            fields: dict[str, NDArray[Any]] = {name: np.ascontiguousarray(array) for name, array in rows.flat().items()}
            handles = self._handles[fields["objects"]]
            if not handles["generation"].all():
                raise ValueError(f"objects has {fields['objects'][handles['generation'] == 0][0]}, which was removed")
            if len(rows):
                check(
                    function(
                        self._edits,
                        ctypes.c_size_t(len(rows)),
                        strided(handles),
                        *(strided(fields.get(name)) for name, _, _ in values),
                    ),
                    what,
                )
            self._view = None
            return fields["objects"]

    def remove(self, objects: ArrayLike) -> None:
        """Removes the objects with these ids."""
        with self._lock:
            self._handles["generation"][self._edit(core.volley_edits_remove, "objects", objects)] = 0

    def set_poses(
        self, objects: ArrayLike, positions: ArrayLike | None = None, rotations: ArrayLike | None = None
    ) -> None:
        """Moves or turns objects, in bulk."""
        self._edit(
            core.volley_edits_set_poses,
            "positions or rotations",
            objects,
            ("positions", positions, 3),
            ("rotations", rotations, 4),
        )

    def set_enabled(self, objects: ArrayLike, enabled: ArrayLike) -> None:
        """No query finds an object while it is disabled."""
        self._edit(core.volley_edits_set_enabled, "enabled", objects, ("enabled", enabled, 0))

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            view = self.view()
            # In the order of their indices, which break ties.
            ids = np.flatnonzero(self._handles["generation"])
            ids = ids[np.argsort(self._handles["index"][ids])]
            descs = record(_structs.object_desc, len(ids))
            for place, handle in enumerate(self._handles[ids].tolist()):
                check(core.volley_view_get_object(view._handle, Index(*handle), pointer(descs[place:])), "pickling")
            addresses, descs["shape"] = np.unique(descs["shape"], return_inverse=True)
            shapes = [cooked(core.volley_shape_save, ctypes.c_void_p(address)) for address in addresses.tolist()]
            return {
                "version": _PICKLE_VERSION,
                "threads": self._threads,
                "shapes": shapes,
                "descs": descs,
                "ids": ids,
                "id_count": len(self._handles),
                "areas": self.areas,
                "names": self.names,
                "spawn": self.spawn,
            }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] > _PICKLE_VERSION:
            raise ValueError("the world was pickled by a later release of volley")
        World.__init__(self, threads=state["threads"])
        shapes, saved = [load_shape(each) for each in state["shapes"]], state["descs"]
        descs = record(_structs.object_desc, len(saved), **{field: saved[field] for field in saved.dtype.names[2:]})
        descs["shape"] = np.array([address_of(shape) for shape in shapes], np.uintp)[saved["shape"]]
        self._add_described(descs)
        added, self._handles = self._handles, np.zeros(state["id_count"], _structs.object)
        self._handles[state["ids"]] = added
        # In a description, no contents means the default.
        contents = saved["contents"].copy()
        if len(added):
            check(
                core.volley_edits_set_contents(
                    self._edits, ctypes.c_size_t(len(added)), strided(added), strided(contents)
                ),
                "unpickling",
            )
        self.areas, self.names, self.spawn = state["areas"], state["names"], state["spawn"]

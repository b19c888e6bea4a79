"""Areas, and routes between them."""

import ctypes
import threading
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _structs
from ._arguments import Floats, Ids, count, exactly, floats, number
from ._library import Handle, Index, Part, Vec3, check, cooked, copy_of, core, pointer, record, strided

_ONE_WAY = 4
_NO_AREA = 2**32 - 1


@dataclass(frozen=True)
class Route:
    """A way from one point to another, in straight lines through the waypoints."""

    length: float
    areas: Ids
    waypoints: Floats


class Areas:
    """Regions of a world, with links that say which see each other and which lead to each other. They count from 0."""

    def __init__(self, graph: Handle | Part | None = None, names: list[str | None] | None = None) -> None:
        if graph is None:
            graph = Handle(core.volley_areas_destroy)
            check(core.volley_areas_create(None, graph.out), "areas")
        self._graph, self._lock = graph, threading.Lock()
        self.names = names or []  #: For each area, its name or None

    def __len__(self) -> int:
        return len(self.names)

    def _handle_of(self, name: str, area: int) -> tuple[int, int]:
        return count(name, area, 0, len(self) - 1), 1

    def add(self, low: ArrayLike, high: ArrayLike, name: str | None = None) -> int:
        """Adds the box between two corners, and returns its number."""
        desc = record(
            _structs.area_desc,
            box__min=exactly("low", floats("low", low), 3),
            box__max=exactly("high", floats("high", high), 3),
        )
        with self._lock:
            check(core.volley_areas_add(self._graph, pointer(desc), None), "low or high")
            self.names.append(name)
            return len(self) - 1

    def link(
        self, first: int, second: int, *, portal: ArrayLike | None = None, cost: float = 0, one_way: bool = False
    ) -> int:
        """Lets two areas see and reach each other, through a convex `portal` of (n, 3) corners if given.

        Returns the link's number.
        """
        corners = exactly("portal", floats("portal", [] if portal is None else portal, 3), None, 3)
        desc = record(
            _structs.link_desc,
            from_=self._handle_of("first", first),
            to=self._handle_of("second", second),
            flags=_ONE_WAY if one_way else 0,
            portal=corners.ctypes.data if len(corners) else 0,
            portal_count=len(corners),
            cost=number("cost", cost),
        )
        made = Index()
        with self._lock:
            check(core.volley_areas_link(self._graph, pointer(desc), ctypes.byref(made)), "the link")
        return int(made.index)

    def set_open(self, link: int, is_open: bool) -> None:
        """Opens or closes a link, as a door does."""
        with self._lock:
            check(
                core.volley_areas_set_open(self._graph, Index(count("link", link), 1), ctypes.c_bool(is_open)), "link"
            )

    def _read(self, function: Any, *arguments: Any) -> None:
        with self._lock:
            check(core.volley_areas_commit(self._graph), "areas")
            check(function(*arguments), "areas")

    def locate(self, points: ArrayLike) -> Ids:
        """The area of each point, or -1."""
        given = floats("points", points, 3)
        rows = np.ascontiguousarray(given.reshape(-1, 3))
        found = np.empty(len(rows), _structs.object)
        self._read(core.volley_areas_locate, self._graph, ctypes.c_size_t(len(rows)), strided(rows), pointer(found))
        return np.where((found["index"] == _NO_AREA) | (not self.names), -1, found["index"].astype(np.int64)).reshape(
            given.shape[:-1]
        )

    def seen_from(self, area: int) -> Ids:
        """The areas that this one may see, itself included."""
        found, size = np.empty(len(self), _structs.object), ctypes.c_size_t()
        self._read(
            core.volley_areas_get_seen,
            self._graph,
            Index(*self._handle_of("area", area)),
            pointer(found),
            ctypes.c_size_t(len(found)),
            ctypes.byref(size),
        )
        return found["index"][: size.value].astype(np.int64)

    def routes(self, start: ArrayLike, end: ArrayLike, k: int = 1) -> list[Route]:
        """Up to `k` ways between two points that enter no area twice, shortest first."""
        ends = [Vec3(*exactly(name, floats(name, point), 3)) for name, point in (("start", start), ("end", end))]
        router, found = Handle(core.volley_router_destroy), ctypes.c_size_t()
        check(core.volley_router_create(None, router.out), "routing")
        self._read(
            core.volley_router_find,
            router,
            self._graph,
            *ends,
            0,
            ctypes.c_size_t(count("k", k, 1, 1024)),
            ctypes.byref(found),
        )
        routes = []
        for rank in range(found.value if self.names else 0):
            desc = record(_structs.route)
            check(core.volley_router_get_route(router, ctypes.c_size_t(rank), pointer(desc)), "routing")
            way = desc[0]
            areas = copy_of(way["areas"], _structs.object, way["link_count"] + 1)["index"].astype(np.int64)
            routes.append(
                Route(
                    float(way["length"]),
                    areas,
                    copy_of(way["waypoints"], np.float32, 3 * way["link_count"]).reshape(-1, 3),
                )
            )
        return routes

    def __reduce__(self) -> tuple[Any, ...]:
        with self._lock:
            check(core.volley_areas_commit(self._graph), "areas")
            return _load_areas, (cooked(core.volley_areas_save, self._graph), list(self.names))


def _load_areas(saved: bytes, names: list[str | None]) -> Areas:
    graph = Handle(core.volley_areas_destroy)
    check(core.volley_areas_load(None, saved, ctypes.c_size_t(len(saved)), graph.out), "pickled areas")
    return Areas(graph, names)

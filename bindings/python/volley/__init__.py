"""Volley on NumPy arrays: line of sight, raycasts, swept shapes, character moves, neighbours and routes.

Start from `load` or `World`. Points are arrays whose last axis has x, y and z, with z up. All arguments of a call
broadcast against each other, and results have the shape that is left.
"""

from ._areas import Areas, Route
from ._library import VolleyError, version
from ._load import load
from ._queries import Queries, View
from ._results import Hits, Moves, Nearest, Neighbours, Outcome
from ._shape import Shape
from ._sight import Sight, Sightings
from ._world import World

__version__ = version()
__all__ = [
    "Areas",
    "Hits",
    "Moves",
    "Nearest",
    "Neighbours",
    "Outcome",
    "Queries",
    "Route",
    "Shape",
    "Sight",
    "Sightings",
    "View",
    "VolleyError",
    "World",
    "load",
]

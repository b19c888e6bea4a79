from pathlib import Path

import numpy as np
import pytest
import volley


@pytest.fixture
def root():
    return Path(__file__).parents[3]


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def yard():
    """A floor with its top at z = 0, and a wall across x = 5 from y = -2 to 2."""
    world = volley.World()
    world.add(volley.Shape.box([20, 20, 1]), [0, 0, -1], level=True)
    world.add(volley.Shape.box([0.5, 2, 2]), [5, 0, 2], entity=7)
    return world

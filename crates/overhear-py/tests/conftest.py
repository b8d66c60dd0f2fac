from pathlib import Path

import numpy as np
import overhear
import pytest

ROOT = Path(__file__).resolve().parents[3]


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def samples():
    return ROOT / "samples"


@pytest.fixture(scope="session")
def library(tmp_path_factory, samples):
    """An index of the samples, which tests only read."""
    library = overhear.Library(tmp_path_factory.mktemp("db"))
    library.index(samples / "music")
    return library


@pytest.fixture
def rng():
    return np.random.default_rng(7)

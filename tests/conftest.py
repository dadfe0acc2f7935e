from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from scipy.sparse import csr_array

from gpcli.graph import binary
from gpcli_backends import BackendError, get_backend

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def backend_or_skip(name):
    try:
        return get_backend(name)
    except BackendError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session", params=["scipy", "numba"])
def cpu_backend(request):
    """For tests too heavy to emulate."""
    return backend_or_skip(request.param)


@pytest.fixture(scope="session", params=["scipy", "numba"])
def backend(request):
    return backend_or_skip(request.param)


@pytest.fixture(scope="session")
def reference():
    """Outputs of the Gradient Passing authors' implementation on a 24 × 18 graph."""
    vectors = dict(np.load(Path(__file__).with_name("reference-vectors.npz")))
    edges = vectors["edges"]
    vectors["matrix"] = binary(csr_array((np.ones(len(edges)), edges.T), shape=tuple(vectors["shape"])))
    return vectors

"""Fake users that a user brings."""

from pathlib import Path
from typing import Any

from scipy.sparse import csr_array

from gpcli.core.errors import GpcliError
from gpcli.data import Dataset, Frame, fake_ids, is_frame, read_fakes
from gpcli.data.matrices import binary
from gpcli_backends import Array

type Fakes = str | Path | Frame | Array
"""A CSV or a data frame of users and items, or a matrix over the data's items."""


def given_fakes(fakes: Fakes, data: Dataset) -> tuple[list[str], csr_array]:
    """Their ids and profiles."""
    if isinstance(fakes, str | Path) or is_frame(fakes):
        return read_fakes(fakes, data)
    profiles = _as_matrix(fakes)
    if profiles.shape[1] != len(data.items):
        raise GpcliError(
            f"fakes has {profiles.shape[1]} columns, but the data has {len(data.items)} items."
        )
    return fake_ids(data, profiles.shape[0]), profiles


def _as_matrix(fakes: Any) -> csr_array:
    try:
        return binary(fakes)
    except (TypeError, ValueError) as error:
        raise GpcliError(
            "fakes must be a path, a data frame, or a matrix of fake users × items."
        ) from error

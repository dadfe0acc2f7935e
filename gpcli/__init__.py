"""How far a few fake accounts can push an item in a recommender, and what stops them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from gpcli.attacking import attack as attack
    from gpcli.attacking import configure as configure
    from gpcli.attacks.base import Task as Task
    from gpcli.auditing import audit as audit
    from gpcli.data import Dataset as Dataset
    from gpcli.data import ReadOptions as ReadOptions
    from gpcli.data import load as load
    from gpcli.detection import detect as detect
    from gpcli.errors import GpcliError as GpcliError
    from gpcli.evaluation import evaluate as evaluate
    from gpcli.inspecting import info as info
    from gpcli.passing import GradientPassing as GradientPassing
    from gpcli.recommending import recommend as recommend
    from gpcli.training import train as train

# Imported on first use: the CLI must limit BLAS's threads before NumPy loads, and --help needs neither.
_HOMES = {
    "Dataset": "data",
    "GpcliError": "errors",
    "GradientPassing": "passing",
    "ReadOptions": "data",
    "Task": "attacks.base",
    "attack": "attacking",
    "audit": "auditing",
    "configure": "attacking",
    "detect": "detection",
    "evaluate": "evaluation",
    "info": "inspecting",
    "load": "data",
    "recommend": "recommending",
    "train": "training",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gpcli' has no attribute {name!r}")
    return getattr(import_module(f"gpcli.{_HOMES[name]}"), name)

"""A user's own defence: a function that filters rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from gpcli.core.digests import function_digest
from gpcli.core.errors import UnmeasurableError
from gpcli.core.own_code import call_own, label_of
from gpcli.core.seeds import derive
from gpcli.data.matrices import binary
from gpcli.defences.base import Defence
from gpcli_backends import Array

type DefenceFunction = Callable[[csr_array, Array], csr_array]


@dataclass(frozen=True)
class OwnDefence(Defence):
    function: DefenceFunction

    does = "filter the rows with your own function"
    assumes = "a real attacker does no better against it than these"
    uses_age = True

    def kept(self, user_items: csr_array, new: Array, seed: int) -> csr_array:
        name = f"The defence {label_of(self.function)!r}"
        order = np.random.default_rng(derive(seed, "defence")).permutation(len(new))
        kept = call_own(name, lambda: binary(self.function(user_items[order], new[order])))
        if kept.shape != user_items.shape:
            raise UnmeasurableError(
                f"{name} gave a matrix of shape {kept.shape}, not {user_items.shape}. "
                "To drop an account, leave its row empty."
            )
        return kept[np.argsort(order)]

    def digest(self) -> str:
        return function_digest(self.function)

"""Losses over a batch of `users` (B,) and `items` (B, 1 + negatives), the positive first.

Both are rows of `table`. Each function adds its hand-derived gradient to `out`.
"""

from gpcli_backends import Array, Backend


def sigmoid(backend: Backend, x: Array) -> Array:
    return 0.5 + 0.5 * backend.xp.tanh(0.5 * x)


def bce(backend: Backend, table: Array, users: Array, items: Array, l2: float, out: Array) -> None:
    """L = mean over pairs of softplus(s) − y·s + λ(‖r_u‖² + ‖r_i‖²);  ∂L/∂s = (σ(s) − y) / pairs."""
    slopes = sigmoid(backend, backend.pair_dots(table, users, items))
    slopes[:, 0] -= 1
    slopes /= items.size
    backend.pair_gradients(table, users, items, slopes, out, 2 * l2 / len(users), 2 * l2 / items.size)


def bpr(backend: Backend, table: Array, users: Array, items: Array, l2: float, out: Array) -> None:
    """L = mean of softplus(x) + λ(‖r_u‖² + ‖r_i‖² + ‖r_j‖²), x = s_uj − s_ui;  ∂L/∂x = σ(x) / B."""
    slopes = backend.pair_dots(table, users, items)
    slopes[:, 1] = sigmoid(backend, slopes[:, 1] - slopes[:, 0]) / len(users)
    slopes[:, 0] = -slopes[:, 1]
    backend.pair_gradients(table, users, items, slopes, out, 2 * l2 / len(users), 2 * l2 / len(users))

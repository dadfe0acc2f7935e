"""Dense Adam: every row moves on every step."""

from gpcli_backends import Array, Backend

BETAS, EPSILON = (0.9, 0.999), 1e-8


class Adam:
    """Owns the gradient of one array of weights. Add to `gradient`, then `step`, which clears it."""

    def __init__(self, weights: Array, backend: Backend) -> None:
        self.weights, self.backend = weights, backend
        self.gradient, self.mean, self.square = (backend.zeros(*weights.shape) for _ in range(3))
        self.steps = 0

    def step(self, rate: float) -> None:
        self.steps += 1
        first, second = 1 - BETAS[0] ** self.steps, (1 - BETAS[1] ** self.steps) ** 0.5
        # Both bias corrections fold into the rate and epsilon.
        moments = self.mean, self.square
        self.backend.adam(
            self.weights, self.gradient, *moments, BETAS, rate * second / first, EPSILON * second
        )
        if self.steps % 128 == 0:
            # An idle row's mean would decay into denormal floats, which are slow on many processors.
            self.mean *= abs(self.mean) > 1e-25

    def reset(self) -> None:
        self.mean.fill(0)
        self.square.fill(0)
        self.steps = 0

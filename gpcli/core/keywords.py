"""The keywords of the public functions, for type checkers and editors.

Their meanings, defaults and limits are in the settings classes, to which a test holds them.
"""

from typing import TypedDict

from gpcli_backends import Backend


class RunKeywords(TypedDict, total=False):
    backend: str | Backend
    threads: int | None
    seed: int
    k: int
    preset: str | None


class TrialKeywords(TypedDict, total=False):
    repeats: int
    kept_share: float
    defend: bool


class ReadKeywords(TypedDict, total=False):
    user_column: str | int | None
    item_column: str | int | None
    rating_column: str | int | None
    time_column: str | int | None
    time_format: str | None
    separator: str | None
    encoding: str
    min_rating: float | None
    min_interactions: int
    split: str | None
    header: str | None
    layout: str | None
    totals_row: str | None
    quotes: str
    decimal: str | None


class ModelKeywords(TypedDict, total=False):
    epochs: int
    patience: int
    validate_every: float | None
    validation_users: int
    factors: int
    l2: float | None
    learning_rate: float | None
    half_life: float
    batch_size: int | None
    sampling: str
    adversarial_weight: float
    adversarial_radius: float
    graph_layers: int
    table_l2: float | None
    dropout: float
    kl_weight: float
    output_l2: float
    pretrain: bool
    neighbours: int
    shrinkage: float
    confidence: float


class PassingKeywords(TypedDict, total=False):
    odd_threshold: float
    even_threshold: float
    odd_weight: float
    even_weight: float | None
    layers: int
    gp_share: float | None
    gp_steps: int | None


class MethodKeywords(ModelKeywords, PassingKeywords, total=False):
    """Those of the model go to the surrogate."""

    gp: bool
    audiences: int | None
    tune_length: bool
    trainings: int | None
    surrogate: str
    step: int | None
    warm_start: bool
    sampled: bool
    rounds: int
    attack_weight: float
    promotion_weight: float
    margin: float
    reuse_decay: float
    one_probe: bool
    attack_rate: float
    unrolled: int


class TrainKeywords(ReadKeywords, RunKeywords, ModelKeywords, PassingKeywords):
    pass


class AttackKeywords(ReadKeywords, RunKeywords, TrialKeywords, MethodKeywords):
    pass


class ExperimentKeywords(ReadKeywords, RunKeywords, TrialKeywords, ModelKeywords):
    pass


class DetectKeywords(ReadKeywords, RunKeywords):
    pass

"""The `train` part of a spec: one small model for each rule."""

import copy
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from netgraph.errors import SpecError, shown
from netgraph.spec.base import (
    NUMBER,
    TEXT,
    Count,
    Flag,
    Model,
    NonNegative,
    Number,
    PositiveCount,
    either,
    fault,
)

_Bounded = Annotated[Number, Field(ge=-1e30, le=1e30)]
"""Small enough that the weights drawn or gains clipped with it are finite in float32."""


class Sgd(Model):
    """Gradient descent with momentum, as in both papers."""

    kind: Literal["sgd"] = "sgd"
    """Which optimizer this is."""
    rate: NonNegative = 0.3
    """The learning rate."""
    momentum: Annotated[Number, Field(ge=0, lt=1)] = 0.0
    """The share of the last step that is added to the next."""


class Adam(Model):
    """Adam, with betas 0.9 and 0.999 and epsilon 1e-8."""

    kind: Literal["adam"] = "adam"
    """Which optimizer this is."""
    rate: NonNegative = 0.01
    """The learning rate."""

    @model_validator(mode="before")
    @classmethod
    def _no_momentum(cls, value: Any) -> Any:
        if isinstance(value, Mapping) and "momentum" in value:
            raise fault('Adam takes no momentum. Remove it, or set "kind": "sgd".', "momentum")
        return value


class Cg(Model):
    """Conjugate gradients on the full batch. An epoch is one iteration."""

    kind: Literal["cg"] = "cg"
    """Which optimizer this is."""


class Lbfgs(Model):
    """Limited-memory BFGS on the full batch. An epoch is one iteration."""

    kind: Literal["lbfgs"] = "lbfgs"
    """Which optimizer this is."""


class FanIn(Model):
    """Uniform around 0, with a variance of 1 over the unit's number of terms."""

    kind: Literal["fan_in"] = "fan_in"
    """Which distribution this is."""


class Uniform(Model):
    """Uniform between two bounds."""

    kind: Literal["uniform"] = "uniform"
    """Which distribution this is."""
    low: _Bounded = -1.0
    """The lower bound."""
    high: _Bounded = 1.0
    """The upper bound."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low > self.high:
            raise fault(f"low ({self.low}) is above high ({self.high}). Swap them.")
        return self


class Normal(Model):
    """A normal distribution."""

    kind: Literal["normal"] = "normal"
    """Which distribution this is."""
    mean: _Bounded = 0.0
    """Its mean."""
    std: Annotated[_Bounded, Field(ge=0)] = 1.0
    """Its standard deviation."""


class Gain(Model):
    """Adaptive gain: each unit learns the slope of its activation."""

    rate: NonNegative | None = None
    """The gains' learning rate; null follows the optimizer's."""
    min: _Bounded = 0.1
    """The lowest gain."""
    max: _Bounded = 2.0
    """The highest gain."""
    two_step: Flag = False
    """Take the gain's direction from a second pass, after the weights have moved."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min > self.max:
            raise fault(f"min ({self.min}) is above max ({self.max}). Lower min or raise max.")
        return self


class Zeroing(Model):
    """Weight zeroing (WZE): a stable unit's small weights are set to 0, and may grow back."""

    threshold: NonNegative = 0.3
    """A weight is small when abs(gain * weight) is under this."""
    stability: NonNegative = 5e-5
    """A unit is stable when its mean rate of change over a batch is under this."""
    after: Count = 0
    """Epochs to train before zeroing begins."""
    extract: Flag = True
    """Test and return the network with its small weights masked."""


class Prune(Model):
    """Restart until the targets are met, then mask weights for as long as retraining repairs it."""

    restarts: Count = 50
    """The most fresh starts after the first."""
    tolerance: NonNegative = 0.05
    """Without an error target: the relative rise in loss that pruning may cost."""
    rate: NonNegative | None = None
    """The learning rate for repairs; null follows the optimizer's."""
    patience: PositiveCount = 64
    """Stop when this many single weights in a row have proved necessary."""


class Penalty(Model):
    """Added to the mean loss: l1 * sum(abs(w)) + l2 * sum(w^2) / 2, over weights, not biases."""

    l1: NonNegative = 0.0
    """Pulls weights to exactly 0."""
    l2: NonNegative = 0.0
    """Keeps weights small."""


class Validation(Model):
    """Early stopping: hold rows out, and return the epoch that did best on them."""

    share: Annotated[Number, Field(gt=0, lt=1)] = 0.2
    """The share of the rows to hold out."""
    patience: PositiveCount = 50
    """Stop after this many epochs without a better validation loss."""


class Stop(Model):
    """When training ends. Error targets are in the targets' own units; all given must hold."""

    epochs: Count = 1000
    """The most epochs for one start, before any retraining."""
    mse: NonNegative | None = None
    """The squared error, averaged over rows and outputs."""
    sse: NonNegative | None = None
    """The squared error, summed over rows and outputs."""
    max_error: NonNegative | None = None
    """The largest absolute error on any row and output."""

    @property
    def targets(self) -> dict[str, float]:
        """The error targets that are given, by name."""
        return self.model_dump(exclude={"epochs"}, exclude_none=True)


def _by_kind(default: str, *others: str) -> Discriminator:
    def kind(value: Any) -> str | None:
        if isinstance(value, Mapping):
            return f"<{value.get('kind', default)}>"
        return f"<{value.kind}>" if isinstance(value, Model) and hasattr(value, "kind") else None

    kinds = ", ".join(map(shown, (default, *others)))
    message = f'Input should be an object whose "kind" is one of {kinds}'
    return Discriminator(kind, custom_error_type="kind", custom_error_message=message)


Optimizer = Annotated[
    Annotated[Adam, Tag("<adam>")]
    | Annotated[Sgd, Tag("<sgd>")]
    | Annotated[Cg, Tag("<cg>")]
    | Annotated[Lbfgs, Tag("<lbfgs>")],
    _by_kind("adam", "sgd", "cg", "lbfgs"),
]
Init = Annotated[
    Annotated[FanIn, Tag("<fan_in>")]
    | Annotated[Uniform, Tag("<uniform>")]
    | Annotated[Normal, Tag("<normal>")],
    _by_kind("fan_in", "uniform", "normal"),
]
Batch = Annotated[
    Annotated[PositiveCount, NUMBER] | Annotated[Literal["full"], TEXT],
    either('a number of rows, or "full"'),
]


class Train(Model):
    """How the network is trained."""

    optimizer: Optimizer = Field(default_factory=Adam)
    """The rule that moves the weights."""
    batch: Batch = 32
    """Rows per update: 1 is sequential training, "full" is batch training."""
    reduce: Literal["mean", "sum"] = "mean"
    """How the rows of a batch are combined."""
    shuffle: Flag = True
    """A new row order each epoch."""
    loss: Literal["squared", "cross_entropy"] | None = None
    """Null takes cross entropy for classes and squared error for numbers."""
    init: Init = Field(default_factory=FanIn)
    """The distribution of the weights and biases that are not set."""
    standardize: Flag = True
    """Scale numeric inputs and linear outputs from the data, and store the constants."""
    gain: Gain | None = None
    """{} turns adaptive gain on."""
    zeroing: Zeroing | None = None
    """{} turns weight zeroing on."""
    prune: Prune | None = None
    """{} turns on restarts and pruning with rollback."""
    penalty: Penalty | None = None
    """L1 and L2 penalties on the weights."""
    validation: Validation | None = None
    """{} turns on early stopping on held-out rows."""
    stop: Stop = Field(default_factory=Stop)
    """The cap on epochs, and the error targets."""
    seed: Count = 0
    """Decides the starting weights and the row order."""

    @model_validator(mode="before")
    @classmethod
    def _nothing_misplaced(cls, value: Any) -> Any:
        for key, part in (("stop", Stop), ("optimizer", Sgd)) if isinstance(value, Mapping) else ():
            for leaf in (leaf for leaf in part.model_fields if leaf in value):
                example = shown({leaf: value[leaf]})
                raise fault(f'"{leaf}" belongs inside "{key}". Write "{key}": {example}.')
        for leaf in ("learning_rate", "lr") if isinstance(value, Mapping) else ():
            if leaf in value:
                example = shown({"rate": value[leaf]})
                raise fault(f'unknown key "{leaf}". Write "optimizer": {example}.')
        return value

    @model_validator(mode="after")
    def _compatible(self) -> Self:
        if self.zeroing and isinstance(self.optimizer, Cg | Lbfgs):
            raise fault(
                f'zeroing does not work with "{self.optimizer.kind}". '
                'Use "sgd" or "adam", or "prune" in place of "zeroing".',
                "zeroing",
            )
        return self

    def given(self) -> dict[str, Any]:
        """The settings that were stated, as JSON data."""
        fields = self.model_dump(exclude_unset=True)
        for key in fields.keys() & {"optimizer", "init"}:
            fields[key] = {"kind": getattr(self, key).kind, **fields[key]}
        return fields

    def changed(self, leaves: Mapping[str, Any]) -> "Train":
        """Return these settings with values replaced, each named by a path like `stop.epochs`.

        A path into a rule that is off turns it on. Another `kind` starts from its own defaults.
        """
        if not leaves:
            return self
        fields = self.given()
        # Whole objects and kinds go first, so that they do not undo the leaves beside them.
        for path in sorted(leaves, key=lambda p: (p.count("."), not p.endswith(".kind"))):
            value = leaves[path]
            key, _, leaf = path.partition(".")
            if not leaf:
                fields[key] = value.model_dump() if isinstance(value, Model) else copy.copy(value)
                continue
            part = fields.get(key) or {}
            if not isinstance(part, dict):
                raise SpecError(f"train.{key} is one value, so {shown(path)} names nothing.")
            if leaf == "kind" and part.get("kind", value) != value:
                part = {}
            fields[key] = {**part, leaf: value}
        return Train.parse(fields, "train")

"""The model of `data/policies/<name>.yaml`: the rules that a release must meet."""

from __future__ import annotations

from typing import Literal, Self

from pydantic import Field, model_validator

from evaluation_harness.store.authored import AuthoredFolder
from evaluation_harness.store.goals import margin_fault, threshold_fault
from evaluation_harness.store.yamlfile import Authored, KeyFaultError
from evaluation_harness.text.spelling import suggest

State = Literal["PASS", "FAIL", "INSUFFICIENT_EVIDENCE", "MANUAL_REVIEW"]
RuleKind = Literal["threshold", "observed_count", "superiority", "non_inferiority", "equivalence"]

MIN_CLUSTERS = 20
MIN_SLICE_SUPPORT = 30

# The keys that belong to one kind of rule. A rule needs one of its kind's, and takes no other's.
_KEYS: dict[RuleKind, tuple[str, ...]] = {
    "threshold": ("min", "max"),
    "observed_count": ("max_failures",),
    "superiority": (),
    "non_inferiority": ("margin",),
    "equivalence": ("margin",),
}


class Rule(Authored):
    """One condition that an arm must meet on one metric."""

    id: str
    metric: str
    """A measure of the policy's goal."""
    kind: RuleKind = "threshold"
    min: float | None = None
    max: float | None = None
    max_failures: int | None = Field(default=None, ge=0)
    margin: float | None = Field(default=None, ge=0)
    max_missing_fraction: float | None = Field(default=None, ge=0, le=1)
    slice: dict[str, str | bool] = Field(default_factory=dict)
    """Apply the rule only to the items whose fields have these values."""
    min_support: int | None = Field(default=None, ge=0)
    """The fewest items that a slice needs. By default, the policy's `min_slice_support`."""
    requires_manual_review: bool = False

    @property
    def compares(self) -> bool:
        """Whether the rule compares the arm with a baseline."""
        return self.kind in ("superiority", "non_inferiority", "equivalence")

    @model_validator(mode="after")
    def _keys_fit_kind(self) -> Self:
        own = _KEYS[self.kind]
        given = [key for keys in _KEYS.values() for key in keys if getattr(self, key) is not None]
        for key in given:
            if key not in own:
                raise KeyFaultError(f"a rule of kind {self.kind} takes no `{key}`", key)
        if own and not given:
            raise ValueError(f"a rule of kind {self.kind} needs `{'` or `'.join(own)}`")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise KeyFaultError("`min` is above `max`", "min")
        return self


class Family(Authored):
    """Rules whose passes and failures must hold together at the policy's confidence level."""

    id: str
    rules: tuple[str, ...] = Field(min_length=1)
    correction: Literal["holm"] = "holm"


class Policy(Authored):
    """What an arm must show before it is released."""

    description: str = ""
    goal: str
    baseline: str | None = None
    """The arm that rules compare with, in place of the goal's baseline.

    `"@main"` compares each arm with its own run in that git revision, and `"@previous"` with its
    previous run.
    """
    confidence_level: float = Field(default=0.95, ge=0.5, lt=1)
    block_on: tuple[State, ...] = ("FAIL", "INSUFFICIENT_EVIDENCE", "MANUAL_REVIEW")
    warn_on: tuple[State, ...] = ()
    block_on_partial_run: bool = True
    allow_approximate_methods: bool = False
    min_clusters: int = Field(default=MIN_CLUSTERS, ge=2)
    min_slice_support: int = Field(default=MIN_SLICE_SUPPORT, ge=0)
    require_validated_evaluators: bool = True
    early_stopping: bool = False
    """Let `evh run --policy` stop as soon as every rule is decided."""
    rules: tuple[Rule, ...] = Field(min_length=1)
    families: tuple[Family, ...] = ()

    @property
    def compares(self) -> bool:
        """Whether any rule needs a baseline."""
        return any(rule.compares for rule in self.rules)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for key in ("block_on", "warn_on"):
            if "PASS" in getattr(self, key):
                raise KeyFaultError("a passing rule neither blocks nor warns", key)
        ids = [rule.id for rule in self.rules]
        for index, rule in enumerate(ids):
            if rule in ids[:index]:
                raise KeyFaultError(f"two rules have the id `{rule}`", "rules", index, "id")
        for index, family in enumerate(self.families):
            for rule in family.rules:
                if rule not in ids:
                    message = f"there is no rule `{rule}`. {suggest(rule, ids)}"
                    raise KeyFaultError(message, "families", index, "rules")
        return self


POLICIES = AuthoredFolder("policy", "policies", Policy)


def range_faults(rule: Rule, ends: tuple[float, float] | None) -> list[tuple[str, str]]:
    """Return each key of the rule whose number does not fit this range, with the reason."""
    faults = {
        "min": threshold_fault(rule.min, ends),
        "max": threshold_fault(rule.max, ends),
        "margin": margin_fault(rule.margin, ends),
    }
    return [(key, fault) for key, fault in faults.items() if fault]

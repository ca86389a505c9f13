"""The reason codes of a gate's decisions, each with the sentence that explains it."""

from __future__ import annotations

from enum import Enum, unique


@unique
class Reason(Enum):
    """Why a rule got its status. A member's name is the code, and its value is the sentence."""

    policy_requires_review = "The policy asks a person to review this rule."
    unsupported_method = "No audited interval fits this measure here. A mean needs a `range`."
    unsupported_dependence_structure = "No audited interval fits this measure on grouped items."
    approximate_method_not_permitted = (
        "Grouped items have only an approximate interval; `allow_approximate_methods` accepts it."
    )
    evaluator_retired = "The measure is retired."
    no_observations = "No item has a score."
    missingness_exceeds_policy = "More items are missing than `max_missing_fraction` allows."
    missingness_unbounded = (
        "This measure drops missing items, so the rule must set `max_missing_fraction`."
    )
    evaluator_not_validated = "The judge is not validated: run `evh judge-validate`."
    evaluator_recalibration_required = (
        "The judge was validated on another model: run `evh judge-validate` again."
    )
    labels_not_random = (
        "The grades are not from a random draw that evh recorded: make one with `--sample`."
    )
    labels_not_by_people = "A label set of the measure holds a model's or a rule's grades."
    outputs_not_graded = "People have not yet been shown some of the outputs in the sample."
    interval_unavailable = "These scores give no interval."
    insufficient_clusters = "There are fewer groups than `min_clusters`."
    insufficient_support = "There are fewer items than the rule's `min_support`."
    interval_monte_carlo_uncertain = "The bound is too near the threshold for a bootstrap."
    interval_overlaps_threshold = "Undecided: the interval reaches both sides of the threshold."
    interval_unbounded = "The interval has no end on the side that the rule reads."
    missing_could_change_outcome = "The missing items could take the failures past the limit."
    interval_overlaps_zero = "Undecided: it may be better than the baseline, or not."
    interval_overlaps_margin = (
        "Undecided: it may be worse than the baseline by more than the margin."
    )
    interval_overlaps_margins = (
        "Undecided: it may differ from the baseline by more than the margin."
    )
    family_correction_withheld = "The result does not survive its family's Holm correction."
    lower_bound_meets_minimum = "The whole interval meets the minimum."
    upper_bound_meets_maximum = "The whole interval meets the maximum."
    upper_bound_below_minimum = "The whole interval is below the minimum."
    lower_bound_above_maximum = "The whole interval is above the maximum."
    observed_failures_within_limit = "The failures are within the limit."
    observed_failures_exceed_limit = "The failures exceed the limit."
    difference_above_zero = "It is better than the baseline."
    lower_bound_above_margin = "It is no worse than the baseline by more than the margin."
    interval_within_margins = "It is within the margin of the baseline, either way."
    difference_below_zero = "It is not better than the baseline."
    upper_bound_below_margin = "It is worse than the baseline by more than the margin."
    interval_outside_margins = "It differs from the baseline by at least the margin."
    cost_ceiling_exceeded = "An item cost more than `ceiling_usd`, so there is no upper bound."
    exclusions_could_change_outcome = (
        "Items that the baseline has a score for are excluded for this arm, and count as missing."
    )

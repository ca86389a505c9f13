"""Print the result of `evh judge-validate`, with advice if the judge is not validated."""

from __future__ import annotations

from evaluation_harness.cli.terminal import print_json, print_table, say, warn
from evaluation_harness.store.judges import MIN_AGREEMENT, Validation
from evaluation_harness.text.figures import number
from evaluation_harness.text.phrasing import count, listed
from evaluation_harness.workflows.validate_judge import ValidationFindings

_LOW_KAPPA = 0.2


def print_validation(measure: str, findings: ValidationFindings, as_json: bool) -> None:
    found = findings.validation
    if found.passed and found.kappa is not None and found.kappa < _LOW_KAPPA:
        warn(
            f"Warning: `{measure}` agrees little more often than chance would (kappa "
            f"{found.kappa:.2f}), as a judge does that gives every output the usual grade. It may "
            "miss the very failures that a gate is for. Grade more of those, and validate again."
        )
    if found.bias_warning:
        warn(f"Warning: {found.bias_warning}")
    if as_json:
        facts = found.model_dump(mode="json", exclude={"format", "number", "revision", "key_order"})
        facts |= {"n_unjudged": found.n_unjudged, "unjudged": findings.unjudged}
        facts |= {"n_set_aside": findings.n_set_aside, "uneven_bias": facts.get("uneven_bias")}
        facts |= {"n_order_changed": findings.n_order_changed} if found.decided else {}
        print_json({"measure": measure, "validated": found.passed, **facts})
        return
    low, high = found.interval
    kappa = "undefined" if found.kappa is None else f"{found.kappa:.2f}"
    judged = f"{found.n_labels - found.n_unjudged:,} of " if found.n_unjudged else ""
    say(
        f"Agreement on {judged}{count(found.n_labels, 'output')}: {found.agreement:.3f} "
        f"[{low:.3f}, {high:.3f}]; kappa {kappa}; bias {found.bias:+.3f}."
    )
    for reason, n in findings.unjudged.items():
        say(f"No verdict for {count(n, 'grade')}, which the lower bound counts as wrong: {reason}.")
    if n := findings.n_order_changed:
        say(f"The order changed the verdict in {count(n, 'pair')}, which is never agreement.")
    if (decided := found.decided) and decided.n_pairs:
        pairs = f"{decided.n_agreed:,} of {count(decided.n_pairs, 'pair')}"
        say(f"Where the person chose a side, it agrees on {pairs}.")
    if found.arms:
        _print_arms(found)
    if found.passed:
        say(f"Validated: `{measure}` may decide, as served by {listed(found.served_models)}.")
    else:
        say(f"Not validated: {_what_is_lacking(found)}")


def _print_arms(found: Validation) -> None:
    rows = [
        [
            one.arm,
            f"{one.n_labels:,}" + f" ({one.n_unjudged:,} unjudged)" * bool(one.n_unjudged),
            f"{number(one.agreement, 3)} [{one.interval[0]:.3f}, {one.interval[1]:.3f}]",
            number(one.bias, 3, signed=True),
        ]
        for one in found.arms
    ]
    figures = ["Grades", "Agreement", "Bias"]
    print_table(["Arm", *figures], rows, right=figures)


def _what_is_lacking(found: Validation) -> str:
    decided, bar = found.decided, f"{MIN_AGREEMENT:.2f}"
    if decided and not decided.n_pairs:
        return "every grade is a tie. Grade some pairs in which one output is better."
    has_side_fault = bool(decided and not decided.passed)
    if found.agreement > MIN_AGREEMENT and found.n_unjudged:
        remedy = "Mend what left those grades without a verdict, and validate again"
    elif found.agreement > MIN_AGREEMENT and not has_side_fault:
        remedy = "Grade more outputs"
    else:
        remedy = "Improve the rubric"
    if found.interval[0] >= MIN_AGREEMENT:
        return f"agreement must also reach {bar} where the person chose a side. {remedy}."
    return f"the lower bound must reach {bar}. {remedy}."

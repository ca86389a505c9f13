"""Choose which arms a history covers."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from evaluation_harness.errors import EvhError
from evaluation_harness.store.arm_globs import expand_globs, split_arm
from evaluation_harness.text.spelling import suggest_arm


def history_arms(
    written: Sequence[str], in_goal: Iterable[str], with_runs: Iterable[str], known: Collection[str]
) -> list[str]:
    """Return the arms that `--arm` names, or else the goal's arms.

    A pattern matches among the goal's arms and `with_runs`, the arms that have runs on its dataset.
    Any `known` arm may be given by name.
    """
    own = list(dict.fromkeys(split_arm(name, known)[0] for name in in_goal))
    chosen = expand_globs(written, list(dict.fromkeys([*own, *with_runs])), known)
    for name in (name for name in chosen if name not in known):
        if (arm := split_arm(name, known)[0]) in known:
            raise EvhError(
                f"`{name}` names one run, and a history is of all of an arm's runs",
                f"Name the arm alone: `{arm}`.",
            )
        raise EvhError(f"there is no arm `{name}`", suggest_arm(name, known))
    return chosen or own

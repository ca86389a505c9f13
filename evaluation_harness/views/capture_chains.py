"""Work out which datasets read a capture through the later captures that continue it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from evaluation_harness.views.shapes import CaptureView

# With a dataset version for each capture, full lists would grow as the chain's length squared.
MOST_LATER_DATASETS = 20


def with_chains(captures: Sequence[CaptureView]) -> list[CaptureView]:
    """Return the captures with their continuations and later datasets filled in.

    A dataset reads the capture that it names, and every capture that that one continues.
    """
    by_name = {one.capture: one for one in captures}
    continuing: dict[str, list[CaptureView]] = {name: [] for name in by_name}
    for one in captures:
        continuing.get(one.continues or "", []).append(one)
    order = [one for one in captures if one.continues not in by_name]
    for one in order:
        order += continuing[one.capture]
    for one in reversed(order):
        later = [by_name[own.capture] for own in continuing[one.capture]]
        names = [name for own in later for name in own.datasets]
        further = [name for own in later for name in own.later_datasets]
        by_name[one.capture] = replace(
            one,
            continued_by=[own.capture for own in later],
            later_datasets=[*names, *further][:MOST_LATER_DATASETS],
            n_later_datasets=len(names) + sum(own.n_later_datasets for own in later),
        )
    return list(by_name.values())

"""The glossary that pages use, with each term explained for a reader who has seen no manual."""

from __future__ import annotations

TERMS = {
    "arm": "One of the candidates that are compared: a model, a prompt or a whole system.",
    "baseline": "The arm that the others are measured against. Usually it is the one in use today.",
    "blocked": "A release policy does not let this arm ship yet, however it ranks.",
    "confidence": (
        "How seldom the method misleads. At 95% confidence, a claim like this one is wrong for at "
        "most 1 in 20 samples of items. It holds for cases like those that were tested."
    ),
    "confusion": "A kind of wrong answer: one label was expected, and the arm gave another.",
    "contender": (
        "An arm that the test cannot tell from the leader. That does not show that it is as good: "
        "there may be too few items to tell."
    ),
    "dataset": "A fixed, named set of items. Every arm is tested on the same ones.",
    "established": (
        "The evidence shows that no other arm is better than this one by more than the margin."
    ),
    "exploratory": (
        "Found by looking through the results, so it may be chance. It decides nothing, and is a "
        "lead to check on new items."
    ),
    "goal": "One question, such as which system to ship, with the rule that answers it.",
    "gold": "The labels that are taken as the right answers. Only these decide a goal.",
    "interval": (
        "The range in which the true figure is likely to lie, since the items are only a sample. "
        "More items make it narrower. ≈ marks one that is approximate."
    ),
    "item": "One test case: an input, and usually the right answer to it.",
    "leader": "The arm with the best figure, among those that are not ruled out.",
    "limit": "A condition that an arm must meet to be recommended, such as a cap on its cost.",
    "margin": (
        "How much quality the goal's author will give up for an arm that is cheaper or faster. "
        "It should be chosen before the results are seen."
    ),
    "measure": "The way in which an answer is scored. The primary measure ranks the arms.",
    "point": "One percentage point. 89% is 3 points more than 86%.",
    "policy": "Rules that an arm must pass before it is released. They are apart from the ranking.",
    "provisional": (
        "The best so far. The evidence does not yet rule out that another arm is better."
    ),
    "race": (
        "A run that stops calling an arm once another is shown to be ahead of it by more than "
        "the margin."
    ),
    "ruled out": "An arm that cannot be recommended: it breaks a limit, or lacks current results.",
    "shortfall": (
        "The most that an arm can be behind the truly best arm, at the goal's confidence. "
        "It may well be the best itself."
    ),
    "silver": "Labels that are less trusted than gold. They are shown, and never decide.",
    "slice": "The items that share one value of a field, such as a language or a channel.",
    "stale": "Made before the arm last changed, so it no longer shows how the arm does.",
    "tie-break": "What chooses among the arms that are good enough. By default: cost, then speed.",
}

"""The path of each page and file in the site, from the site's root, in lower-case ASCII."""

from __future__ import annotations

from urllib.parse import quote, urlencode

from evaluation_harness.export.site_files import (
    goal_json,
    goal_page,
    history_json,
    page_name,
    run_json,
)
from evaluation_harness.store.site_folder import API

goal = goal_page
goal_api = goal_json
history_api = history_json
run_api = run_json
NOT_FOUND = "404.html"


def root_of(page: str) -> str:
    """Return the relative path from a page to the site's root."""
    return "../" * page.count("/")


def dataset(name: str) -> str:
    return f"datasets/{page_name(name)}.html"


def dataset_api(name: str) -> str:
    return f"{API}/datasets/{page_name(name)}.json"


def items(name: str, page: int) -> str:
    return dataset(name) if page == 1 else f"items/{page_name(name)}/{page}.html"


def arm(name: str) -> str:
    return f"arms/{page_name(name)}.html"


def arm_api(name: str) -> str:
    return f"{API}/arms/{page_name(name)}.json"


def listing(kind: str, page: int = 1) -> str:
    """Return the path of a page of the list of goals, datasets, captures or runs."""
    return f"{kind}.html" if page == 1 else f"{kind}-{page}.html"


def capture(name: str, page: int = 1) -> str:
    return f"{listing('captures', page)}#{quote(name, safe=':@+=')}"


def runs(page: int) -> str:
    return listing("runs", page)


def arms(page: int) -> str:
    return runs(1) if page == 1 else listing("arms", page)


def sequel(kind: str, name: str, page: int) -> str:
    """Return the path of a further page of some list about one thing.

    It is at the same depth as an arm's or a dataset's page.
    """
    return f"more/{kind}-{page_name(name)}-{page}.html"


def continued(first: str, kind: str, name: str, page: int) -> str:
    """Return the path of a page of a list that begins on the thing's own page, `first`."""
    return first if page == 1 else sequel(kind, name, page)


def values_csv(dataset: str, field: str | None) -> str:
    """Return the path of the counts of a field's values, or of the gold labels if it is None."""
    table = "labels" if field is None else f"field-{page_name(field)}"
    return f"csv/datasets/{page_name(dataset)}/{page_name(dataset)}-{table}-values.csv"


def run(name: str) -> str:
    return f"runs/{page_name(name)}.html"


def history(goal: str, page: int = 1, arm: str | None = None) -> str:
    return f"history/{page_name(goal)}/{page}.html" + (f"#{history_anchor(arm)}" if arm else "")


def history_anchor(arm: str) -> str:
    return f"arm-{page_name(arm)}"


def history_csv(goal: str) -> str:
    return goal_csv(goal, "history")


def explorer(goal: str, page: int = 1) -> str:
    return f"explore/{page_name(goal)}/{page}.html"


def side_explorer(goal: str, dataset: str, silver: str | None, page: int = 1) -> str:
    """Return the explorer's path for a board that does not decide the goal.

    Such a board is on another dataset, or on a silver reference.
    """
    board = page_name(f"{dataset} {silver}" if silver else dataset)
    return f"explore/{page_name(goal)}/on-{board}/{page}.html"


def dataset_explorer(name: str) -> str:
    """Return the path of the explorer, without arms, for a dataset whose items no goal shows."""
    return f"items/{page_name(name)}/1.html"


def explore(goal: str, *arms: str | None, **state: str) -> str:
    """Return the address of a goal's explorer with these arms and this state.

    The state is in the fragment, which is kept even by a page that is opened from disk.
    """
    pairs = [*(("arm", name) for name in dict.fromkeys(arms) if name), *state.items()]
    return explorer(goal) + (f"#{urlencode(pairs)}" if pairs else "")


def two_runs(goal: str, arm: str, before: str, after: str, show: str | None = None) -> str:
    """Return the address that shows two runs of an arm side by side.

    It names the runs by id, so that a later run does not change what it shows.
    """
    return explore(goal, f"{arm}@{before}", f"{arm}@{after}", **({"show": show} if show else {}))


def item_state(item: str | None, row: int) -> str:
    """Return the fragment that opens an item in an explorer, by its id or else its row from 1."""
    return f"row={row}" if item is None else f"item={quote(item, safe='')}"


def goal_csv(goal: str, table: str) -> str:
    """Return the path of a goal's CSV table. Its file name, which a browser saves, is unique."""
    return f"csv/goals/{page_name(goal)}-{table}.csv"

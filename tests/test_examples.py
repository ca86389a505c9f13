"""The examples, run as their READMEs say."""

import csv
import json
import re
import shutil
import sys
from collections import Counter

import ir_measures
import pytest
from ir_measures import RR, P, R, nDCG
from playwright.sync_api import expect
from sklearn.metrics import accuracy_score

from support.browser import chromium, watched_page
from support.data_project import DataProject
from support.servers import completion
from support.workspace import REPOSITORY, shell

EXAMPLES = REPOSITORY / "examples"


def test_each_banking77_accuracy_is_scikit_learns_own(shared_data, tmp_path, monkeypatch):
    data = shared_data / "banking77"
    shell(f"python '{EXAMPLES}/banking77/build.py' '{data}' --out b77", tmp_path)
    project = DataProject(tmp_path / "b77")
    monkeypatch.syspath_prepend(project.root / "systems")
    simple, trained = __import__("simple"), __import__("trained")
    texts, intents = simple.read_examples(data / "test.csv")
    train = data / "train.csv"
    words, commonest = simple.find_keywords(train), simple.find_commonest(train)
    predictions = {
        "majority": [commonest] * len(texts),
        "keywords": [simple.keywords(t, words) for t in texts],
    }
    options = {
        "bayes": {"alpha": 0.1},
        "logistic": {"C": 10, "max_iter": 200},
        "svm": {"C": 1, "random_state": 0},
    }
    predictions |= {
        name: trained.fit(train, name, own).predict(texts) for name, own in options.items()
    }
    del sys.modules["simple"], sys.modules["trained"]
    ours = {
        name: arm["metrics"]["correct"]["estimate"]
        for name, arm in project.standings("routing").items()
    }
    assert ours == pytest.approx(
        {name: accuracy_score(intents, own) for name, own in predictions.items()}
    )
    project.evh("verify site")
    assert (project.root / "site/goals/routing.html").read_text().count("data-recommendation=") == 1


def test_llmbars_published_figures_and_its_goal(shared_data, tmp_path):
    shell(f"sh '{EXAMPLES}/llmbar/build.sh' '{shared_data}/llmbar' llmbar", tmp_path)
    project = DataProject(tmp_path / "llmbar")
    project.evh("verify site")
    best, good_enough = project.json("goals")
    ours = {
        (arm["arm"], one["value"]): 100 * arm["figures"]["score"]["estimate"]
        for one in best["slices"]
        if one["field"] == "subset"
        for arm in one["arms"]
    }
    rows = csv.DictReader((shared_data / "llmbar/published.csv").read_text().splitlines())
    assert len(ours) == 325
    assert ours == pytest.approx(
        {(row["system"], row["subset"]): float(row["published_pct"]) for row in rows}
    )
    assert (best["leader"], len(best["arms"]), len(best["contenders"])) == (
        "GPT-4__Metrics_Reference",
        65,
        11,
    )
    assert [goal["recommendation"]["evidence"] for goal in (best, good_enough)] == [
        "provisional",
        "established",
    ]


def test_the_dedup_guard_passes_and_catches_a_regression(tmp_path):
    shell(f"sh '{EXAMPLES}/signal-fleet-dedup/build.sh' dedup", tmp_path)
    code = tmp_path / "dedup/dedup.py"
    code.write_text(code.read_text().replace("(?<!http )", ""))
    found = DataProject(tmp_path / "dedup").json("run --goal dedup --policy guard", code=1)
    assert found["decisions"][0]["reason_codes"] == ["observed_failures_exceed_limit"]


def test_the_triage_fleet_demo(tmp_path, serve):
    generated = shutil.ignore_patterns(
        "captures", "datasets", "judges", "labels", "references", "runs", "sources"
    )
    shutil.copytree(REPOSITORY / "data", tmp_path / "data", ignore=generated)
    shutil.copytree(EXAMPLES / "triage-fleet", tmp_path / "examples/triage-fleet")
    shell("sh examples/triage-fleet/demo.sh", tmp_path)
    project = DataProject(tmp_path)
    assert [goal["recommendation"]["evidence"] for goal in project.json("goals")] == [
        "provisional",
        "established",
        "provisional",
    ]
    assert (tmp_path / "data/arms/adaptive.yaml").read_bytes() == (
        REPOSITORY / "data/arms/adaptive.yaml"
    ).read_bytes()
    assert len(project.json("history --goal triage --arm adaptive")) == 2
    assert any(arm["stopped_after"] for arm in project.standings("probes").values())
    item = project.json("inspect --goal triage --arm thorough --limit 1")["items"][0]["item"]
    assert "traces" in project.evh("inspect --goal triage --arm thorough --item", item).stdout
    arms = project.standings("triage")
    assert "false alarms" in arms["jumpy"]["ruled_out"]
    costs = {name: arm["metrics"]["triage_cost"]["estimate"] for name, arm in arms.items()}
    assert costs["adaptive"] < costs["strict"] < costs["production"] < costs["always-dismiss"]
    published = b"".join(project.files("site").values())
    assert b"[scrubbed]" in published
    assert not any(text in published for text in (b"token=demo-", b"@example.com", b"writes that"))

    chat = tmp_path / "data/arms/chat.yaml"
    url = serve(lambda _: completion("Escalate.")).url
    chat.write_text(chat.read_text().replace("http://localhost:8000", url))
    project.evh("run --goal triage --arm chat")
    assert project.json("compare chat production --goal triage")["estimates"]["missed"][0] == 0


def follow_readme(name, downloads, tmp_path):
    """Runs an example's commands in a fresh checkout, which they must leave clean."""
    folder = tmp_path / "examples" / name
    made = shutil.ignore_patterns("datasets", "labels", "references", "runs", "sources", "site")
    shutil.copytree(EXAMPLES / name, folder, ignore=made)
    for file in downloads:
        shutil.copyfile(file, folder / file.name)
    readme = (folder / "README.md").read_text()
    (commands,) = re.findall(r"```sh\n(.*?)```", readme, re.DOTALL)
    assert len(commands.replace("\\\n", "").splitlines()) <= 5
    shutil.copyfile(REPOSITORY / ".gitignore", tmp_path / ".gitignore")
    untracked = "git init -q . && git status --short --untracked-files=all"
    before = shell(untracked, tmp_path)
    said = shell(commands, tmp_path)
    assert "withholds" not in said
    assert "measures:" not in said
    assert shell(untracked, tmp_path) == before
    assert not any(file.name in before for file in downloads)
    project = DataProject(folder)
    project.evh("verify site")
    return project, readme


def test_each_retrieval_figure_is_that_of_ir_measures(shared_data, tmp_path):
    files = [shared_data / "banking77" / name for name in ("train.csv", "test.csv")]
    project, readme = follow_readme("retrieval", files, tmp_path)
    intents = {
        row["text"].strip(): row["category"]
        for file in files
        for row in csv.DictReader(file.read_text().splitlines(keepends=True))
    }
    corpus = list(map(json.loads, (project.root / "corpus.jsonl").read_text().splitlines()))
    items = project.json("inspect --goal search --limit 385")["items"]
    qrels = {
        item["item"]: {d["id"]: 1 for d in corpus if intents[d["text"]] == intents[item["input"]]}
        for item in items
    }
    measures = {"ndcg": nDCG @ 10, "recall": R @ 10, "precision": P @ 3, "mrr": RR @ 10}
    standings = project.standings("search")
    assert (len(corpus), len(items), list(standings)) == (770, 385, ["ngrams", "bm25"])
    for arm, standing in standings.items():
        run = {
            item["item"]: {one["id"]: -float(at) for at, one in enumerate(answer["output"])}
            for item in items
            for answer in item["answers"]
            if answer["arm"] == arm
        }
        theirs = ir_measures.calc_aggregate(measures.values(), qrels, run)
        wanted = [theirs[measure] for measure in measures.values()]
        assert [standing["metrics"][name]["estimate"] for name in measures] == pytest.approx(wanted)
        assert f"| `{arm}` | {' | '.join(f'{one:.3f}' for one in wanted)} |" in readme

    said = project.evh("inspect --goal search --item q7 --arm bm25").stdout
    assert " 3 ✓ card_linking.7: How do I link the new card?\n   4   card_swallowed.3: " in said
    site = (project.root / "site").as_uri()
    with chromium() as browser, watched_page(browser, site) as page:
        page.goto(f"{site}/explore/search/1.html#item=q7")
        marked = page.locator(".ranked.relevant .ranked-place")
        expect(marked).to_have_text(list("12341235"))


def made_the_expected_changes(trial):
    """The example's `right_calls`, worked out from the published file alone."""

    def changes(calls):
        own = [call for call in calls if call[0].startswith(("book", "cancel", "send", "update"))]
        for _, given in own:
            if "flights" in given:
                given["flights"] = [(f["flight_number"], f["date"]) for f in given["flights"]]
        return sorted(json.dumps(call, sort_keys=True) for call in own)

    made = [call["function"] for one in trial["traj"] for call in one.get("tool_calls") or []]
    expected = [(one["name"], one["kwargs"]) for one in trial["info"]["task"]["actions"]]
    return changes([(f["name"], json.loads(f["arguments"])) for f in made]) == changes(expected)


def test_tau_benchs_published_figures_and_its_calls(shared_data, tmp_path):
    file = shared_data / "tau-bench/gpt-4o-airline.json"
    project, readme = follow_readme("tau-bench", [file], tmp_path)
    assert (project.root / "site/explore/airline/1.html").exists()
    metrics = project.standings("airline")["gpt-4o"]["metrics"]
    names = ["reward", "pass_1", "pass_2", "pass_3", "pass_4", "right_calls"]
    figures = [round(metrics[name]["estimate"], 3) for name in names]
    assert figures == [0.42, 0.42, 0.273, 0.22, 0.2, 0.39]

    def public(flags):
        said = project.evh(f"inspect --goal airline --json {flags}", env={"EVH_PUBLIC": "1"})
        return json.loads(said.stdout)["items"]

    items = public("")
    scores = {(int(i["item"]), a["replicate"]): a["scores"] for i in items for a in i["answers"]}
    assert {key: own["right_calls"] for key, own in scores.items()} == {
        (trial["task_id"], trial["trial"]): made_the_expected_changes(trial)
        for trial in json.loads(file.read_text())
    }
    agreement = Counter((own["reward"], own["right_calls"]) for own in scores.values())
    assert agreement == {(1, 1): 75, (0, 0): 113, (1, 0): 9, (0, 1): 3}
    assert "188 of 200" in readme
    rewards = [{a["scores"]["reward"] for a in item["answers"]} for item in items]
    assert rewards.count({0, 1}) == 26
    (task,) = public("--item 31")
    assert task["label"][-1]["kwargs"] == {"reservation_id": "9HBUV8"}
    trials = []
    for answer in task["answers"]:
        last = [call for one in answer["transcript"] for call in one.get("tool_calls", [])][-1]
        assert last["function"]["name"] == "cancel_reservation"
        cancelled = json.loads(last["function"]["arguments"])["reservation_id"]
        trials.append((cancelled, answer["scores"]["reward"]))
    assert trials == [("9HBUV8", 1), ("D1EW9B", 0), ("D1EW9B", 0), ("9HBUV8", 1)]


def test_people_overturn_the_cheap_measure_on_evouna(shared_data, tmp_path):
    folder = tmp_path / "evouna"
    made = ("datasets", "labels", "references", "runs", "sheets", "sources", "site")
    shutil.copytree(EXAMPLES / "evouna", folder, ignore=shutil.ignore_patterns(*made))
    shutil.copyfile(shared_data / "evouna/NQ.json", folder / "NQ.json")
    readme, said = (folder / "README.md").read_text(), ""
    untracked = "git init -q . && git status --short --untracked-files=all"
    before = shell(untracked, folder)
    for kind, text in re.findall(r"```(sh|text)\n(.*?)```", readme, re.DOTALL):
        if kind == "sh":
            said = shell(text, folder)
        else:
            assert [line for line in text.splitlines() if line not in said] == []
    assert shell(untracked, folder) == before

    correct, overlap = DataProject(folder).json("goals")
    assert (correct["n_items"], correct["contenders"]) == (3019, ["gpt4", "newbing"])
    assert [one["kind"] for one in overlap["cautions"]] == ["people_disagree"]
    truths = {"fid": 0.689, "gpt35": 0.655, "chatgpt": 0.730, "gpt4": 0.788, "newbing": 0.799}
    for arm in correct["arms"]:
        own, truth = arm["corrections"]["correct"], truths[arm["arm"]]
        people, corrected = (
            "{:.1%} [{:.1%}, {:.1%}]".format(own[key]["estimate"], *own[key]["interval"])
            for key in ("people", "corrected")
        )
        cheap = own["cheap"]["estimate"]
        assert f"| {arm['arm']} | {cheap:.1%} | {people} | {corrected} | {truth:.1%} |" in readme
        assert own["corrected"]["interval"][0] < truth < own["corrected"]["interval"][1]
    site = (folder / "site").as_uri()
    with chromium() as browser, watched_page(browser, site) as page:
        page.goto(f"{site}/goals/correct.html")
        expect(page.locator(".answer")).to_contain_text("token_f1 would put fid first")
        expect(page.locator(".corrections .beside")).to_have_count(5)
        page.locator(".answer .stats dd a").first.click()
        expect(page.get_by_text("300 of 3,019 items match")).to_be_visible()

"""A shown and a hidden twin, each with a marker word of its own in every place that holds text."""

import base64
import html
import json
import re
import sys
from itertools import cycle
from urllib.parse import unquote

from support.servers import completion, prompt_of, serving
from support.sheets import hand_in, hand_out

CATEGORIES = {
    "raw_inputs": ["input", "label", "url", "publictext", "tablename"],
    "raw_outputs": ["output", "importedoutput", "chatreply", "earlieroutput"],
    "judge_rationales": ["rationale", "scorereason", "importedreason", "earlierreason"],
    "artifacts": ["artifact", "earlierartifact"],
    "error_detail": ["armerror", "scorererror", "earliererror"],
    "system_config": ["param", "rubric", "query", "scrub", "chatprompt", "chatsystem"],
    "label_notes": ["note", "reason"],
    "span_names": [],
}
CATEGORIES["judge_rationales"] += ["preferencereason"]
CATEGORIES["system_config"] += ["promptfile", "systemfile", "rubricfile", "filename"]
CATEGORIES["system_config"] += ["axiskey", "axissetting", "earlierprompt", "earlierpromptfile"]
# A transcript's text needs all of these, and some of it one category more.
TRANSCRIPT_NEEDS = ["raw_inputs", "raw_outputs", "artifacts"]
IN_TRANSCRIPTS = ["user", "assistant", "reasoning", "toolname", "argument", "toolresult"]
IN_EARLIER_TRANSCRIPTS = ["earlierturn"]
IN_TRANSCRIPTS_WITH = {"system_config": ["system", "developer"], "span_names": ["span"]}
# A judge's reason, by what its rubric names, and the categories that it then needs as well.
QUOTING_JUDGES = {
    "artifactreason": ("{artifacts.context}", ["artifacts"]),
    "fieldreason": ("{fields.topic}", ["raw_inputs"]),
    "transcriptreason": ("{transcript}", [*TRANSCRIPT_NEEDS, "system_config"]),
    "privatereason": ("{fields.owner}", ["no category allows it"]),
}
WITH_ANY_EGRESS = ["itemid"]
NEVER = ["privatefield", "outcome", "resultsname", "rulesname", "silverlabel", "badtranscript"]
NEVER += ["privatereason", "instructions", "grade", "gradenote"]
N_ITEMS = 8

ARM = """
    from evaluation_harness import Result

    def answer(text, side, prompt):
        if text.endswith("0"):
            raise ValueError(f"zq{side}armerror on {text}")
        output = f"zq{side}label" if text[-1] in "12345" else f"zq{side}output"
        call = {"name": f"zq{side}toolname", "arguments": {"q": f"zq{side}argument"}}
        transcript = [
            {"role": "system", "content": f"zq{side}system"},
            {"role": "developer", "content": f"zq{side}developer"},
            {"role": "user", "content": f"zq{side}user"},
            {"role": "assistant", "reasoning": f"zq{side}reasoning", "function_call": call},
            {"role": "tool", "content": f"zq{side}toolresult", "span_name": f"zq{side}span"},
            {"role": "assistant", "content": f"zq{side}assistant"},
        ]
        if text.endswith("7"):
            transcript = [{"role": f"zq{side}badtranscript"}]
        return Result(output, artifacts={"context": f"zq{side}artifact"}, transcript=transcript)
"""
# What the arm was in its earlier run.
EARLIER_ARM = """
    from evaluation_harness import Result

    def answer(text, side, prompt):
        if text.endswith("2"):
            raise ValueError(f"zq{side}earliererror")
        return Result(
            f"zq{side}label" if text[-1] in "06" else f"zq{side}earlieroutput",
            artifacts={"context": f"zq{side}earlierartifact"},
            transcript=[{"role": "assistant", "content": f"zq{side}earlierturn"}],
        )
"""
# It retrieves a hidden item, whatever it is asked, and JSON joins the line end to the first word.
ECHO = """
    from evaluation_harness import Result

    def answer(text):
        call = {"name": "rerank", "arguments": {"found": "Found:\\nzqhiddeninput 4"}}
        transcript = [{"role": "assistant", "function_call": call}]
        return Result(text.replace("input", "output"), transcript=transcript)
"""
SCORER = """
    from evaluation_harness import Score

    def check(case):
        marker = case.input.split()[0]
        if case.input.endswith("1"):
            raise KeyError(marker.replace("input", "scorererror"))
        reason = "earlierreason" if "earlier" in case.output else "scorereason"
        return Score(case.output in case.expected, marker.replace("input", reason))
"""


def markers_in(data):
    """Every marker in these bytes, as they are and through each encoding that a surface uses."""
    text = data.decode(errors="replace")
    unescaped = re.sub(r"\\u([0-9a-f]{4})", lambda found: chr(int(found[1], 16)), text)
    packed = (word[: len(word) // 4 * 4] for word in re.findall(r"[A-Za-z0-9+/]{24,}", text))
    readings = [
        unquote(html.unescape(re.sub("<wbr>", "", unescaped))),
        *(base64.b64decode(word).decode(errors="replace") for word in packed),
    ]
    return set(re.findall(r"zq(?:shown|hidden)[a-z]+", " ".join([text, *readings]).lower()))


def markers(side, *places):
    return {f"zq{side}{place}" for place in places}


def places_published(egress):
    """The places whose markers these categories let through."""
    places = [*WITH_ANY_EGRESS, *(place for category in egress for place in CATEGORIES[category])]
    if set(egress).issuperset(TRANSCRIPT_NEEDS):
        places += IN_TRANSCRIPTS + IN_EARLIER_TRANSCRIPTS
        places += [place for one in egress for place in IN_TRANSCRIPTS_WITH.get(one, [])]
    if "judge_rationales" in egress:
        places += [one for one, (_, needs) in QUOTING_JUDGES.items() if set(egress) >= set(needs)]
        places += ["earlierturnreason"] * set(egress).issuperset(TRANSCRIPT_NEEDS)
    return places


def build_twins(project):
    def judge(request):
        side = "hidden" if "zqhidden" in prompt_of(request) else "shown"
        if request.body["model"] == "arm":
            return completion(f"zq{side}chatreply")
        model = request.body["model"]
        if model == "compares":
            return completion(json.dumps({"verdict": "A", "reason": f"zq{side}preferencereason"}))
        if model == "transcriptreason" and "earlierturn" in prompt_of(request):
            # The earlier run's transcripts hold no system message.
            return completion(
                json.dumps({"verdict": "pass", "reason": f"zq{side}earlierturnreason"})
            )
        reason = f"zq{side}{model if model in QUOTING_JUDGES else 'rationale'}"
        return completion(json.dumps({"verdict": "pass", "reason": reason}))

    project.write("data/project.yaml", {"egress": list(CATEGORIES)})
    project.write("scorers.py", SCORER)
    tier = {"type": "choice", "values": ["x", "y"], "public": True}
    project.write("data/fields/f.yaml", {"fields": {"topic": {"public": True}, "tier": tier}})
    with serving(judge) as server:
        for side in ("shown", "hidden"):
            _build_twin(project, side, server.url)
    # The hidden twin's items again: split, in a version, and in a dataset that knows nothing of it.
    project.evh("dataset-split hidden --test 0.5 --seed 1")
    copied = [{"id": "zqhiddenitemid-copy", "text": "zqhiddeninput 3", "label": "zqhiddenlabel"}]
    project.create("mixed", [*copied, {"id": "plain", "text": "plain", "label": "plain"}])
    project.write("systems/echo.py", ECHO)
    project.write("data/arms/echo.yaml", {"system": {"callable": "systems/echo.py:answer"}})
    project.goal("mixed", "mixed", arms=["echo"])
    project.evh("run --goal mixed")


def _write_sweep(project, side, url):
    m = f"zq{side}"
    for name, text in {"prompt": "{input}", "system": "", "rubric": ""}.items():
        project.write(f"{m}filename/{name}.md", f"{m}{name}file {text}")
    files = {"prompt_file": "prompt", "system_prompt_file": "system"}
    chat = {key: f"{m}filename/{name}.md" for key, name in files.items()}
    matrix = {f"params.{m}axiskey": [1, 2], "named": {"one": {"params.x": f"{m}axissetting"}}}
    system = {"chat": {"base_url": url, "model": "arm", **chat}}
    project.write(f"data/arms/{side}-sweep.yaml", {"system": system, "matrix": matrix})


def _build_twin(project, side, judge_url):
    m, hide = f"zq{side}", "--hide-text" * (side == "hidden")
    ids = [f"{m}itemid-{n}" for n in range(N_ITEMS)]
    records = [
        {
            "id": item,
            "body": f"{m}input {n}",
            "url": f"https://example.org/{m}url",
            "fields": {
                "topic": f"{m}publictext-{n % 2}",
                "owner": f"{m}privatefield-{n % 2}",
                "tier": "xy"[n % 2],
            },
            "outcome": {"verdict": f"{m}outcome"},
        }
        for n, item in enumerate(ids)
    ]
    project.write_jsonl(f"{m}query.jsonl", records)
    project.evh(
        f"capture --importer jsonl --capture {side} --query",
        json.dumps({"path": f"{m}query.jsonl"}),
    )
    project.evh(f"capture-scrub {side} --command", f"{sys.executable} -c pass {m}scrub {{records}}")
    where = f"--where owner:{m}privatefield-0 --where owner:{m}privatefield-1"
    project.evh(f"dataset-from-capture {side} --dataset-id {side} --fieldset f {where} {hide}")
    project.write_csv(f"{m}tablename.csv", [{"id": "more", "text": f"{m}input more"}])
    project.evh(
        f"dataset-create --dataset-id {side}_v2 --from {side} --table {m}tablename.csv --input text"
    )

    project.write_csv(
        "labels.csv", [{"item": item, "label": f"{m}label", "note": f"{m}note"} for item in ids]
    )
    project.evh(f"label-import labels.csv --dataset-id {side} --set people --by tester")
    project.write(
        f"{m}rulesname.yaml",
        {"rules": [{"when": {"verdict": f"{m}outcome"}, "label": f"{m}silverlabel"}]},
    )
    project.evh(
        f"label-from-capture --dataset-id {side} --capture {side} "
        f"--map {m}rulesname.yaml --set rules"
    )
    for tier, labels in (("gold", "people"), ("silver", "rules")):
        project.evh(
            f"reference-promote --dataset-id {side} --labels {labels} --tier {tier} "
            f"--by tester --reason {m}reason"
        )

    rows = [
        {"system": f"{side}-import", "item": item, "score": 1, "output": f"{m}importedoutput"}
        | {"score_reason": f"{m}importedreason"}
        for item in ids
    ]
    project.write_csv(f"{m}resultsname.csv", rows)
    project.evh(f"import-run {m}resultsname.csv --dataset-id {side} --column reason=score_reason")
    params = {"side": side, "prompt": f"{m}param"}
    project.arm(f"{side}-arm", EARLIER_ARM, params=params | {"prompt": f"{m}earlierprompt"})
    prompts = {"system_prompt": f"{m}chatsystem", "prompt": f"{m}chatprompt {{input}}"}
    chat = {"base_url": judge_url, "model": "arm", **prompts}
    project.write(f"data/arms/{side}-chat.yaml", {"system": {"chat": chat}})
    _write_sweep(project, side, judge_url)
    measures = {
        "ok": {"type": "exact_match"},
        "score": {"type": "imported", "pass_fail": True},
        "checked": {"type": "python", "function": "scorers.py:check"},
        # Its reasons name the label as a missing call, and the transcript's call as an extra one.
        "calls": {"type": "tool_calls"},
        "graded": {"type": "corrected", "of": "ok", "labels": "grades"},
        "judged": {
            "type": "judge",
            "rubric": f"{m}rubric",
            "chat": {"base_url": judge_url, "model": "m"},
        },
        "filed": {
            "type": "judge",
            "rubric_file": f"{m}filename/rubric.md",
            "chat": {"base_url": judge_url, "model": "m"},
        },
    }
    # The hidden twin withholds every reason, which its other judges show at less cost.
    for place, (rubric, _) in QUOTING_JUDGES.items() if side == "shown" else ():
        chat = {"base_url": judge_url, "model": place}
        measures[place] = {"type": "judge", "rubric": rubric, "chat": chat}
    chat = {"base_url": judge_url, "model": "compares"}
    measures["preferred"] = {"type": "preference", "preset": "relevance", "chat": chat}
    project.goal(
        side,
        side,
        measures,
        arms=[f"{side}-arm", f"{side}-import", f"{side}-chat", f"{side}-sweep.*"],
        baseline=f"{side}-import",
        decide={"primary": "ok"},
    )
    slices = [{"owner": f"{m}privatefield-0"}, {"topic": f"{m}publictext-0"}]
    rules = [
        {"id": f"r{n}", "metric": "ok", "min": 0.5, "slice": one} for n, one in enumerate(slices)
    ]
    project.write(f"data/policies/{side}.yaml", {"goal": side, "rules": rules})
    project.write(f"{m}filename/prompt.md", f"{m}earlierpromptfile {{input}}")
    project.evh(f"run --goal {side} --arm {side}-arm --arm {side}-sweep.1.one")
    _write_sweep(project, side, judge_url)
    project.arm(f"{side}-arm", ARM, params=params)
    project.evh(f"run --goal {side}")
    project.evh(f"rescore --goal {side} --reference-id silver/rules")
    _grade_blind(project, side)


def _grade_blind(project, side):
    m = f"zq{side}"
    project.write("guide.md", f"{m}instructions")
    flags = f"--goal {side} --sample 4 --choices pass,fail,{m}grade --instructions guide.md"
    labels = cycle(["pass", "fail", f"{m}grade"])
    rows = [
        row | {"label": next(labels), "note": f"{m}gradenote"} for row in hand_out(project, flags)
    ]
    hand_in(project, rows, "grades")

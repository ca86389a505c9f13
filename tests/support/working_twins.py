"""Twins whose text comes from traces, servers and other tools' logs, built as a public job would.

`twins.py` covers tables and Python arms. Here every command runs under EVH_PUBLIC, and what it
prints is kept, since a job's log may be as public as the site.
"""

import json
import sys
from collections import defaultdict

from support import tool_logs, traces
from support.repository import Repository
from support.servers import completion, prompt_of, serving
from support.sheets import flipped, hand_out
from support.surfaces import PUBLIC
from support.twins import TRANSCRIPT_NEEDS

SIDES = ("shown", "hidden")
LOGS = ("promptfoo", "inspect", "lmeval")
N_ITEMS = 40
# The places that are published, after the categories that they need.
PLACES = [
    (["raw_inputs"], ["input", "label", "loginput", "loglabel"]),
    (["raw_outputs"], ["label", "traceoutput", "extracted", "extractedfrom", "logoutput"]),
    (["raw_outputs"], ["chatreply", "refusal", "wrong", "committed"]),
    (["judge_rationales"], ["rationale", "promptfooreason", "inspectreason"]),
    (["artifacts"], ["reasoning", "refusal", "passage"]),
    (["error_detail"], ["traceerror", "servererror", "judgeerror"]),
    (["system_config"], ["urlpath", "tooldescription", "modelname", "tracesname", "scrub"]),
    (["label_notes"], ["reason"]),
    (TRANSCRIPT_NEEDS, ["toolname", "argument", "toolresult", "httpturn", "logturn"]),
    ([*TRANSCRIPT_NEEDS, "system_config"], ["tracesystem"]),
    ([*TRANSCRIPT_NEEDS, "span_names"], ["span"]),
]
# No other marker may ever be published, such as session (a private field that names groups),
# urlquery, header, variable, silverlabel, gradenote or removed.

RACER = """
    def answer(text, side, word):
        is_right_until_edited = word == "committed" and text.endswith("7")
        return f"zq{side}label" if is_right_until_edited else f"zq{side}{word}"
"""


class PublicJob(Repository):
    """A project that keeps what each command printed under EVH_PUBLIC."""

    def __init__(self, root):
        super().__init__(root)
        self.log = defaultdict(str)

    def job(self, line, *more, code=0):
        done = self.evh(line, *more, code=code, env=PUBLIC)
        self.log[line.split()[0]] += done.stdout + done.stderr
        return done


def item_id(side, number):
    return traces.trace_id(_trace_number(side, number))


def places_published(egress):
    return [place for needs, places in PLACES if set(egress) >= set(needs) for place in places]


def build_working_twins(project):
    project.git("init", "-q", "-b", "main")
    project.write(".gitignore", "__pycache__\nsite\ncopy\n")
    project.write("systems/racer.py", RACER)
    with serving(_reply) as server:
        variables = [f"{side.upper()}_MODEL=zq{side}modelname" for side in SIDES]
        variables += [f"{side.upper()}_PATH=zq{side}variable" for side in SIDES]
        project.write(".env", "\n".join(variables))
        for side in SIDES:
            _capture_and_label(project, side)
            _write_goal(project, side, server.url)
            _import_logs(project, side)
            project.job(f"run --goal {side} --dry-run")
            project.job(f"run --goal {side} --limit 12")
            project.job(f"run --goal {side} --policy {side}", code=None)
        project.commit()
        project.git("switch", "-qc", "edit")
        for side in SIDES:
            _write_racer(project, side, "poor", "wrong")
            project.job(f"run --goal {side} --json")
            _grade(project, side)
            _race(project, side)
    _tidy(project)
    project.commit()


def _trace_number(side, number):
    return (0xA11CE5EED if side == "shown" else 0xB0BCAFE77) * 1000 + number


def _reply(request):
    m = "zqhidden" if "zqhidden" in json.dumps(request.body) else "zqshown"
    if not request.path.endswith("completions"):
        if request.body.endswith(" 2"):
            return 400, {"error": f"{m}servererror"}
        turns = [{"role": "assistant", "content": f"{m}httpturn"}]
        return {"answer": f"It is {m}extractedfrom.", "docs": f"{m}passage", "turns": turns}
    if request.body["model"] == "judge":
        if f"{m}input 3\n" in prompt_of(request):
            return 400, {"error": {"message": f"{m}judgeerror"}}
        return completion(json.dumps({"verdict": "pass", "reason": f"{m}rationale"}))
    reply = completion(f"<think>{m}reasoning</think>{m}chatreply")
    if prompt_of(request).endswith(" 4"):
        reply["choices"][0]["message"] = {"content": None, "refusal": f"{m}refusal"}
    return reply


def _capture_and_label(project, side):
    m = f"zq{side}"

    def trace(n):
        number = _trace_number(side, n)
        asked = [traces.text("system", f"{m}tracesystem"), traces.text("user", f"{m}input {n}")]
        call = traces.chat(asked, f"{m}traceoutput") | {"session.id": f"{m}session-{n // 2}"}
        tool = traces.tool(f"{m}toolname", "c", {"q": f"{m}argument"}, f"{m}toolresult")
        return traces.export(
            traces.span(1, said=call, trace=number, error=f"{m}traceerror" if n == 5 else None),
            *[traces.span(2, 1, tool, trace=number, name=f"{m}span")] * (n == 1),
        )

    project.write_jsonl(f"{m}tracesname.jsonl", map(trace, range(N_ITEMS)))
    query = json.dumps({"path": f"{m}tracesname.jsonl"})
    project.job("importer-check otel --query", query)
    project.job(f"capture --importer otel --capture {side} --query", query)
    scrubber = f"{sys.executable} -c pass {m}scrub {{records}}"
    project.job(f"capture-scrub {side} --command", scrubber)
    project.job(f"capture-fetch {side} --from absent.zip", code=None)
    hide = "--hide-text" * (side == "hidden")
    project.job(f"dataset-from-capture {side} --dataset-id {side} {hide}")
    project.job(f"dataset-from-capture {side} --dataset-id {side}_groups --group-by session_id")
    project.job(f"dataset-edit {side} --tag from=traces")
    project.job(f"dataset-materialize --dataset-id {side}")
    rows = [{"item": item_id(side, n), "label": f"{m}label"} for n in range(N_ITEMS)]
    project.write_csv("labels.csv", rows)
    project.write("rules.yaml", {"rules": [{"absent": ["verdict"], "label": f"{m}silverlabel"}]})
    project.job(f"label-from-capture --dataset-id {side} --capture {side} --map rules.yaml --set s")
    for name in (side, f"{side}_groups"):
        project.job(f"label-import labels.csv --dataset-id {name} --set people --by tester")
        _promote(project, name, f"--labels people --tier gold --reason {m}reason")
    _promote(project, side, "--labels people --labels s --tier gold --rule unanimous --dry-run")
    _promote(project, side, f"--labels s --tier silver --reason {m}reason")


def _promote(project, dataset, flags):
    code = None if "--dry-run" in flags else 0
    project.job(f"reference-promote --dataset-id {dataset} --by tester {flags}", code=code)


def _write_racer(project, side, name, word):
    system = {"callable": "systems/racer.py:answer"}
    params = {"side": side, "word": word}
    project.write(f"data/arms/{side}-{name}.yaml", {"system": system, "params": params})


def _write_goal(project, side, url):
    m = f"zq{side}"
    http = {
        "url": f"{url}/{m}urlpath?q={m}urlquery",
        "headers": {"X-Team": f"{m}header"},
        "output_path": "answer",
        "transcript_path": "turns",
        "artifacts": {"context": "docs"},
    }
    tools = [{"type": "function", "function": {"name": "f", "description": f"{m}tooldescription"}}]
    path, model = (f"${{{side.upper()}_{name}}}" for name in ("PATH", "MODEL"))
    chat = {"base_url": f"{url}/{path}", "model": model, "params": {"tools": tools}}
    recorded = {"capture": side, "field": "output"}
    for kind, system in {"http": http, "chat": chat, "recorded": recorded}.items():
        project.write(f"data/arms/{side}-{kind}.yaml", {"system": {kind: system}})
    _write_racer(project, side, "best", "label")
    _write_racer(project, side, "poor", "committed")
    judge = {"base_url": url, "model": "judge"}
    measures = {
        "ok": {"type": "exact_match"},
        "part": {"type": "exact_match", "extract": {"regex": "zq[a-z]+extracted"}},
        "judged": {"type": "judge", "preset": "relevance", "chat": judge},
    }
    arms = [f"{side}-{name}" for name in ("http", "chat", "recorded", "best", "poor")]
    project.goal(side, side, measures, arms=arms, baseline=arms[2], decide={"primary": "ok"})
    project.goal(f"{side}_groups", side, arms=[arms[3]], also_on=[f"{side}_groups"])
    project.job(f"run --goal {side}_groups")
    rules = [{"id": "floor", "metric": "ok", "min": 0.5}]
    project.write(f"data/policies/{side}.yaml", {"goal": side, "rules": rules})


def _import_logs(project, side):
    m = f"zq{side}"
    test = tool_logs.promptfoo_test(f"{m}loginput 1")
    graded = {"pass": True, "reason": f"{m}promptfooreason"}
    row = tool_logs.promptfoo_row(
        0, test, provider=side, response={"output": f"{m}logoutput"}, gradingResult=graded
    )
    reply = {"role": "assistant", "content": f"{m}logoutput"}
    sample = tool_logs.inspect_sample(
        f"{m}itemid",
        f"{m}loginput 2",
        target=f"{m}loglabel",
        output={"choices": [{"message": reply}]},
        messages=[{"role": "user", "content": f"{m}logturn"}, reply],
        scores={"match": {"value": "C", "explanation": f"{m}inspectreason"}},
    )
    answered = {"target": f"{m}loglabel", "resps": [[f"{m}logoutput"]]}
    lines = [tool_logs.lm_eval_row(0, f"{m}loginput 3", {"acc": 1.0}, **answered)]
    files = [
        tool_logs.write_json(project, f"{side}-p.json", tool_logs.promptfoo_log([row])),
        tool_logs.write_json(
            project, f"{side}-i.json", tool_logs.inspect_log([sample], model=side)
        ),
        *tool_logs.write_lm_eval(project, {"t": lines}, f"{side}-out", model=f"{side}-lm"),
    ]
    hide = "--hide-text" * (side == "hidden")
    for tool, file in zip(LOGS, files, strict=True):
        said = project.job(f"import-run {file} --dataset-id {side}_{tool} {hide}").stdout
        project.write(f"data/goals/{side}_{tool}.yaml", said[said.index("title:") :])


def _grade(project, side):
    m = f"zq{side}"
    for command, out in {"label-sheet": "refused.csv", "label-page": "refused.html"}.items():
        project.job(f"{command} --goal {side} --out {out}", code=2)
    rows = hand_out(project, f"--goal {side} --sample 4")
    grades = [row | {"label": "pass", "note": f"{m}gradenote"} for row in rows]
    for name, given in {"one": grades, "two": flipped(grades)}.items():
        project.write_csv("back.csv", given)
        project.job(f"label-import back.csv --set {name} --by tester")
    project.job(f"judge-validate --goal {side} --measure judged --labels one", code=None)
    project.job(f"judge-validate --goal {side} --measure judged --labels two --json", code=None)
    project.job(f"rescore --goal {side} --all-runs")
    project.job(f"label-from-run --arm {side}-best --dataset-id {side} --set own")


def _race(project, side):
    for name, word in {"first": "label", "last": "wrong"}.items():
        _write_racer(project, side, name, word)
    project.goal(f"{side}_race", side, arms=[f"{side}-first", f"{side}-last"])
    project.job(f"run --goal {side}_race --race")
    assert project.standings(f"{side}_race")[f"{side}-last"]["stopped_after"]


def _tidy(project):
    """A hidden dataset is removed, and its item stays in one that knows nothing of it."""
    item = {"id": "zqhiddenitemid", "text": "zqhiddenremoved 1"}
    project.write_csv("table.csv", [item, {"id": "plain", "text": "plain"}])
    project.job("dataset-create --dataset-id left --table table.csv --input text")
    project.create("removed", [item])
    project.job("dataset-hide removed")
    project.job("remove dataset removed")
    project.job("dataset-split hidden --test 0.5")
    project.job("remove dataset hidden --with-dependents --dry-run")
    project.job("rename arm hidden-first hidden-renamed")

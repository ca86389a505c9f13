"""What makes a run or a score stale, and what must not."""

import os
import py_compile
import sqlite3
import sys
import textwrap
from contextlib import closing

import pytest

from evaluation_harness import open_project
from support.servers import completion
from support.workspace import shell

HEAD = (
    "import glob, importlib.util, os, pathlib, subprocess, sys\nHERE = os.path.dirname(__file__)\n"
)
LOG = "print(text, file=open('calls.log', 'a'))"


def arm_that(project, expression, files=None, **settings):
    """An arm that logs its call, evaluates the expression, and is right. It is then run."""
    project.echo_items(2)
    for path, content in (files or {}).items():
        project.write(path, content)
    project.arm("a", f"{HEAD}def answer(text, **_): {LOG}; {expression}; return text", **settings)
    project.evh("run --goal g")
    assert project.json("runs")[-1]["n_errors"] == 0
    project.calls()


def why_stale(project, env=None):
    return [run for run in project.json("runs", env=env) if run["arm"] == "a"][-1]["stale"]


BY_PATH = (
    "spec = importlib.util.spec_from_file_location('h', 'lib/h.py'); "
    "spec.loader.exec_module(importlib.util.module_from_spec(spec))"
)
CHILD = "subprocess.run([sys.executable, '-B', {}], check=True)"
TOOL = {
    "tool/main.py": "import part; open('tool/words.txt')",
    "tool/part.py": "",
    "tool/words.txt": "",
}

USES = {
    "glob beside the code": ("glob.glob(HERE + '/prompt_*.txt')", {}, "systems/prompt_2.txt"),
    "glob at the root": ("glob.glob('prompt_*.txt')", {}, "prompt_2.txt"),
    "glob from a folder": ("glob.glob('*.txt', root_dir='kb')", {}, "kb/new.txt"),
    "Path.glob": ("list(pathlib.Path(HERE).glob('*.txt'))", {}, "systems/new.txt"),
    "Path.rglob": ("list(pathlib.Path().rglob('*.md'))", {}, "deep/er/new.md"),
    "listdir beside the code": ("os.listdir(HERE)", {}, "systems/rule_2.py"),
    "listdir at the root": ("os.listdir()", {}, "new.txt"),
    "iterdir": ("[p for p in pathlib.Path().iterdir() if p.is_file()]", {}, "new.txt"),
    "walk": ("list(os.walk('.'))", {"kb/one.txt": ""}, "kb/two.txt"),
    "exists": ("os.path.exists('override.txt')", {}, "override.txt"),
    "Path.is_dir": ("pathlib.Path('extra').is_dir()", {}, "extra/one.txt"),
    "access": ("os.access('override.txt', os.R_OK)", {}, "override.txt"),
    "size": ("os.path.getsize('weights.bin')", {"weights.bin": b"\0"}, "weights.bin"),
    "lstat": ("os.lstat('weights.bin')", {"weights.bin": b"\0"}, "weights.bin"),
    "lexists": ("os.path.lexists('override.txt')", {}, "override.txt"),
    "append mode": ("f = open('p.txt', 'a+'); f.seek(0); f.read()", {"p.txt": "x"}, "p.txt"),
    "lazy import": ("import helper", {"helper.py": ""}, "helper.py"),
    "shadowed import": ("import helper", {"helper.py": ""}, "systems/helper.py"),
    "optional import": ("importlib.util.find_spec('overrides')", {}, "overrides.py"),
    "package": (
        "import pack.part",
        {"pack/__init__.py": "", "pack/part.py": ""},
        "pack/__init__.py",
    ),
    "import by path": (BY_PATH, {"lib/h.py": ""}, "lib/h.py"),
    "child's script": (CHILD.format("'tool/main.py'"), TOOL, "tool/main.py"),
    "child's import": (CHILD.format("'tool/main.py'"), TOOL, "tool/part.py"),
    "child's file": (CHILD.format("'tool/main.py'"), TOOL, "tool/words.txt"),
    "child's file that is named like an output": (
        CHILD.format("'tool.py'"),
        {"tool.py": "open('in/results.txt')", "in/results.txt": ""},
        "in/results.txt",
    ),
    "child's module": (CHILD.format("'-m', 'tool.part'"), TOOL, "tool/part.py"),
    "template's age": ("os.path.getmtime('p.txt'); open('p.txt')", {"p.txt": ""}, "p.txt"),
    "shell": ("os.system('sh go.sh>/dev/null')", {"go.sh": "true"}, "go.sh"),
    "script behind cd": ("os.system('cd a && cd b && sh c.sh')", {"a/b/c.sh": ""}, "a/b/c.sh"),
    "script after a subshell": ("os.system('(cd a); sh c.sh')", {"a/x": "", "c.sh": ""}, "c.sh"),
}


@pytest.mark.parametrize(("expression", "files", "changed"), USES.values(), ids=USES)
def test_a_run_follows_what_its_code_looked_at_and_nothing_else(
    project, expression, files, changed
):
    arm_that(project, expression, files)
    project.arm("b", "def answer(text): return text")
    project.policy({"min": 0.01})
    project.evh("run --goal g --arm b")
    project.write("site/api/manifest.json", '{"generator": "evh"}')
    project.write("site/index.md", "built")
    assert why_stale(project) is None
    project.write(changed, "# changed")
    assert why_stale(project)


def test_building_the_site_anywhere_leaves_a_run_current(project):
    project.echo_items(2)
    project.arm("a", f"{HEAD}def answer(text): list(os.walk('.'))", system={"files": ["."]})
    project.evh("run --goal g")
    project.evh("catalog --out build/pages")
    assert why_stale(project) is None


def test_files_may_point_into_an_installed_package(project):
    path = "env/site-packages/lib/rules.py"
    arm_that(project, "pass", {path: ""}, system={"files": ["env/site-packages/lib/*.py"]})
    project.write(path, "# changed")
    assert why_stale(project)


def test_a_folder_under_files_is_followed_and_an_empty_pattern_is_refused(project):
    arm_that(project, "pass", {"prompts/en/one.txt": "x"}, system={"files": ["prompts/"]})
    project.policy({"min": 0.01})
    project.write("prompts/en/one.txt", "y")
    assert why_stale(project)
    (project.root / "prompts/en/one.txt").unlink()
    assert "matches no file" in project.refused("run --goal g")
    assert "data/arms/a.yaml, line 4" in project.evh("validate", code=1).stdout
    assert "matches no file" in project.refused("gate p --arm a")
    project.evh("catalog")


@pytest.mark.parametrize("saved", ["tool.py", "prompt.txt", "systems/a.py"])
def test_a_file_that_is_saved_during_a_run_makes_it_stale(project, saved):
    # The wildcard keeps the file's name out of the command, as an editor's save is not in one.
    save = f"text == 't1' and os.system('echo | tee -a {saved.replace('.', '?')}')"
    expression = CHILD.format("'tool.py', 'prompt.txt'") + f"; {save}"
    arm_that(project, expression, {"tool.py": "", "prompt.txt": ""}, concurrency=1)
    assert why_stale(project)


@pytest.mark.parametrize(
    ("expression", "files"),
    [
        ("open('kb/one.txt')", []),
        ("os.path.exists('kb/two.txt')", []),
        ("glob.glob('kb/*')", []),
        ("pass", ["kb"]),
    ],
)
def test_undoing_an_edit_that_was_made_during_a_run_does_not_revive_it(project, expression, files):
    edit = "os.system('cd k?; echo saved | tee one.txt two.txt')"
    settings = {"system": {"files": files}, "concurrency": 1}
    arm_that(project, f"{expression}; {edit}", {"kb/one.txt": "first"}, **settings)
    project.write("kb/one.txt", "first")
    (project.root / "kb/two.txt").unlink()
    assert why_stale(project)


@pytest.mark.parametrize("name", ["audit.log", "made-by-the-child.txt"])
def test_what_a_child_process_writes_is_the_arms_state(project, name):
    write = f"subprocess.run(['sh', '-c', 'echo x >> $0', {name!r}])"
    arm_that(project, write, {"audit.log": ""}, concurrency=1)
    assert why_stale(project) is None


@pytest.mark.parametrize("concurrency", [1, 2])
@pytest.mark.parametrize("line", ["echo yes | tee -a seen.txt", "sh tool.sh --trace seen.txt"])
def test_a_file_that_each_child_appends_to_is_the_arms_state(project, line, concurrency):
    files = {"seen.txt": "earlier\n", "tool.sh": "echo x >> $2"}
    arm_that(project, f"os.system({line!r})", files, concurrency=concurrency)
    assert why_stale(project) is None


def test_a_childs_input_that_is_rewritten_at_greater_length_is_no_log(project):
    save = "text == 't1' and os.system('seq 9 | tee p?txt')"
    arm_that(project, f"os.system('cat p.txt'); {save}", {"p.txt": "first\n"}, concurrency=1)
    assert why_stale(project)


@pytest.mark.parametrize("mode", ["a", "w"])
def test_what_a_python_child_writes_is_state_even_if_it_ends_up_the_same(project, mode):
    files = {"tool.py": f"open('out.txt', {mode!r}).write('x')", "out.txt": "x"}
    arm_that(project, CHILD.format("'tool.py'"), files, concurrency=1)
    project.write("out.txt", "another arm's")
    assert why_stale(project) is None


def test_a_log_in_append_mode_may_be_flushed_after_the_run(project):
    project.echo_items(2)
    project.write("seen.txt", "earlier\n")
    code = "log = open('seen.txt', 'a+')\ndef answer(text): log.write(text); return text"
    project.arm("a", f"{code}\nimport atexit; atexit.register(log.close)")
    project.process.evh("run", "--goal", "g")
    assert "t1" in (project.root / "seen.txt").read_text()
    assert why_stale(project) is None


def test_a_file_that_is_read_in_append_mode_and_grows_is_state(project):
    grow = "f = open('seen.txt', 'a+'); f.seek(0); f.read(); f.write(text); f.close()"
    arm_that(project, grow, {"seen.txt": "earlier"}, concurrency=1)
    project.write("seen.txt", "another arm's")
    assert why_stale(project) is None


@pytest.fixture
def database(project):
    """A database in WAL mode, and a connection that keeps its commits out of the main file."""
    with closing(sqlite3.connect(project.root / "my kb.db", isolation_level=None)) as connection:
        connection.executescript("pragma journal_mode=wal; create table t (x)")
        yield connection


def arm_with_database(project, statement, address="'my kb.db'"):
    project.echo_items(2)
    project.arm(
        "a",
        f"import atexit, pathlib, sqlite3\n"
        f"db = sqlite3.connect({address}, uri=True, check_same_thread=False)\n"
        f"db.isolation_level = None; atexit.register(db.close)\n"
        f"def answer(text): db.execute({statement!r}).fetchall(); return text",
        concurrency=1,
    )
    project.process.evh("run", "--goal", "g")


@pytest.mark.parametrize("is_checkpointed", [False, True])
@pytest.mark.parametrize("address", ["'my kb.db'", "pathlib.Path('my kb.db').resolve().as_uri()"])
def test_a_commit_that_is_still_in_the_wal_file_is_a_change(
    project, database, is_checkpointed, address
):
    if is_checkpointed:
        database.execute("pragma wal_checkpoint(truncate)")
    arm_with_database(project, "select * from t", address)
    assert project.process.json("runs")[-1]["stale"] is None
    database.execute("insert into t values (1)")
    assert project.process.json("runs")[-1]["stale"] == "1 file that it used has changed"
    declare_state(project, "a", "*.db")
    assert why_stale(project) is None


@pytest.mark.parametrize("statement", ["select * from t", "insert into t values (1)"])
def test_an_arms_own_use_of_a_wal_file_is_no_change(project, database, statement):
    database.close()
    arm_with_database(project, statement)
    assert why_stale(project) is None
    (project.root / "my kb.db-wal").touch()
    assert why_stale(project) is None


@pytest.mark.parametrize("test", ["lexists", "islink"])
def test_a_broken_link_that_appears_is_a_change(project, test):
    arm_that(project, f"os.path.{test}('current')")
    assert why_stale(project) is None
    (project.root / "current").symlink_to("nowhere")
    assert why_stale(project)


def test_a_walk_does_not_depend_on_each_folder_that_it_passes(project):
    (project.root / "kb/empty").mkdir(parents=True)
    arm_that(project, "list(os.walk('kb'))", {"kb/one.txt": ""})
    (project.root / "kb/empty").rmdir()
    assert why_stale(project) is None


def declare_state(project, arm, *patterns, **system):
    system |= {"callable": f"systems/{arm}.py:answer", "state": list(patterns)}
    project.write(f"data/arms/{arm}.yaml", {"system": system})


def test_a_run_that_a_later_arm_makes_stale_is_named_and_state_mends_it_with_no_call(project):
    project.echo_items(2)
    project.write("traces/first.json", "")
    trace = "open('traces/%d.json' % len(os.listdir('traces')), 'w')"
    for arm in "ab":
        project.arm(arm, f"{HEAD}def answer(text): {LOG}; {trace}; return text", concurrency=1)
    said = project.evh("run --goal g").stderr
    assert "the run is already stale, since 1 file that it used has changed, such as traces" in said
    assert "`system.state` in the arm `a`" in said
    assert "in the arm `b`" not in said
    project.calls()
    declare_state(project, "a", "traces/")
    assert "stale" not in project.evh("run --goal g").stderr
    assert not project.calls()


@pytest.mark.parametrize("pattern", ["var", "./var/", "*.db", "var/**/*.db", "**/kb.db"])
def test_state_is_not_followed_for_as_long_as_it_is_declared(project, pattern):
    arm_that(project, "open('var/kb.db')", {"var/kb.db": ""})
    project.write("var/kb.db", "more")
    declare_state(project, "a", pattern)
    assert why_stale(project) is None
    declare_state(project, "a", "other/")
    assert why_stale(project)


@pytest.mark.parametrize("changed", ["systems/a.py", "helper.py"])
def test_state_never_hides_code(project, changed):
    arm_that(project, "import helper", {"helper.py": ""}, system={"state": ["*"]})
    project.write(changed, "# changed")
    assert why_stale(project)


def test_state_is_left_out_of_a_listing_and_of_a_folder_under_files(project):
    files = {"kb/one.txt": "", "kb/old.log": ""}
    arm_that(project, "os.listdir('kb')", files, system={"files": ["kb"]})
    declare_state(project, "a", "*.log", files=["kb"])
    assert why_stale(project) is None
    project.evh("run --goal g --fresh")
    project.write("kb/new.log", "")
    assert why_stale(project) is None
    project.write("kb/two.txt", "")
    assert why_stale(project)


@pytest.mark.parametrize(
    "expression", ["open(pathlib.Path('cur').resolve() / 'p.txt')", "os.path.realpath('cur')"]
)
def test_a_link_that_was_followed_may_not_lead_elsewhere(project, expression):
    link = project.root / "cur"
    link.symlink_to("v1")
    arm_that(project, expression, {"v1/p.txt": "one", "v2/p.txt": "two"})
    assert why_stale(project) is None
    link.unlink()
    link.symlink_to("v2")
    assert why_stale(project)


CONFIG = "p = pathlib.Path('cfg.txt'); "


def test_a_file_that_is_loaded_and_saved_unchanged_is_an_input(project):
    arm_that(project, CONFIG + "p.write_text(p.read_text())", {"cfg.txt": "yes"}, concurrency=1)
    assert why_stale(project) is None
    project.write("cfg.txt", "no")
    assert why_stale(project)


def test_a_default_that_the_arm_wrote_may_be_missing_but_not_edited(project):
    arm_that(project, CONFIG + "p.exists() or p.write_text('yes'); p.read_text()", concurrency=1)
    assert why_stale(project) is None
    (project.root / "cfg.txt").unlink()
    assert why_stale(project) is None
    project.write("cfg.txt", "no")
    assert why_stale(project)


@pytest.mark.parametrize(
    "expression", ["p.write_text('x'); p.read_text()", "p.write_text(p.read_text() + text)"]
)
def test_scratch_space_and_a_growing_cache_are_no_inputs(project, expression):
    arm_that(project, CONFIG + expression, {"cfg.txt": "x"}, concurrency=1)
    project.write("cfg.txt", "another arm's")
    assert why_stale(project) is None


def test_a_path_that_a_call_waits_for_is_a_signal_and_no_input(project):
    wait = "os.path.exists('go') or os.system('touch g\\\\o'); assert os.path.exists('go')"
    arm_that(project, wait, concurrency=1)
    assert why_stale(project) is None


def test_line_ends_do_not_matter_in_text_and_do_in_binary_files(project):
    files = {"p.txt": b"a\r\nb\r\n", "listed.txt": b"a\nb\n", "w.bin": b"\0\r\n"}
    arm_that(project, "open('p.txt'); open('w.bin')", files, system={"files": ["listed.txt"]})
    project.write("p.txt", b"a\nb\n")
    for name in ("listed.txt", "systems/a.py", "data/arms/a.yaml"):
        project.write(name, (project.root / name).read_bytes().replace(b"\n", b"\r\n"))
    assert why_stale(project) is None
    project.write("w.bin", b"\0\n")
    assert why_stale(project)


def test_a_program_that_has_imported_the_code_runs_and_records_it_as_it_is_now(project):
    project.echo_items(2)
    project.write("helper.py", "SUFFIX = '' ")
    project.write("scorers.py", "import rule\ndef ok(case): return rule.ok(case)")
    project.write("rule.py", "def ok(case): return case.output in case.expected")
    project.goal(measures={"ok": {"type": "python", "function": "scorers.py:ok"}})
    project.arm("a", "import helper\ndef answer(text): return text + helper.SUFFIX")
    program = """
        import os, pathlib, sys
        from evaluation_harness import open_project
        import helper, scorers, systems.a

        def edit(name, text):
            times = os.stat(name)
            pathlib.Path(name).write_text(text)
            os.utime(name, ns=(times.st_atime_ns, times.st_mtime_ns))

        def score():
            print(open_project().run("g")["arms"][0]["metrics"]["ok"]["estimate"])

        score()
        edit("helper.py", "SUFFIX = '!'")
        score()
        edit("rule.py", "def ok(case): return True")
        score()
        print(sys.modules["helper"] is helper)
    """
    project.write("drive.py", program)
    assert shell("python drive.py", project.root).split() == ["1.0", "0.0", "1.0", "True"]


def test_a_compiled_file_is_not_trusted_even_by_code_that_imports_by_path(project):
    project.echo_items(1)
    source = project.write("lib/h.py", "WORD = 'no'")
    py_compile.compile(source, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
    project.write("lib/h.py", "WORD = 't0'")
    code = """
        spec = importlib.util.spec_from_file_location("h", "lib/h.py")
        spec.loader.exec_module(h := importlib.util.module_from_spec(spec))
        def answer(text): return h.WORD
    """
    project.arm("a", HEAD + textwrap.dedent(code))
    project.evh("run --goal g")
    assert project.standings()["a"]["metrics"]["ok"]["estimate"] == 1


def test_a_module_that_puts_another_object_in_its_place_is_still_imported_afresh(project):
    odd = (
        "import sys\nclass Odd: __slots__, __class__ = (), type(sys)\nsys.modules[__name__] = Odd()"
    )
    arm_that(project, "import odd", {"odd.py": odd})
    project.evh("run --goal g --fresh")
    project.write("odd.py", "")
    assert why_stale(project)


def test_watching_leaves_python_as_it_was(project):
    before = (os.stat, list(sys.path), list(sys.meta_path))
    copy = "__import__('shutil').copy2('p.txt', 'copy.txt', follow_symlinks=False)"
    arm_that(project, f"sys.path.append(HERE + '/lib'); {copy}", {"p.txt": ""}, concurrency=1)
    assert (os.stat, sys.path, sys.meta_path) == before


def test_a_python_measures_scores_go_stale_in_the_same_ways(project):
    project.echo_items(2)
    project.arm("a", "def answer(text): return text")
    project.write("scorers.py", "import glob\ndef ok(case): return not glob.glob('ban_*.txt')")
    project.goal(measures={"ok": {"type": "python", "function": "scorers.py:ok"}})
    project.policy({"kind": "observed_count", "max_failures": 0})
    project.evh("run --goal g --policy p")
    project.write("ban_all.txt", "")
    assert "stale" in project.refused("gate p --arm a")
    project.evh("run --goal g --policy p", code=1)


@pytest.mark.parametrize("changed", ["systems/a.py", "systems/helper.py", "prompt.txt"])
def test_results_imported_under_an_arms_name_go_stale_with_the_arm(project, changed):
    project.write("systems/helper.py", "PROMPT = open('prompt.txt').read()")
    project.write("prompt.txt", "first")
    project.arm("a", "from . import helper\ndef answer(text): return text")
    project.scores({"a": [1, 1]})
    assert why_stale(project) is None
    project.write(changed, "# changed")
    assert "since it was imported" in why_stale(project)
    project.scores({"a": [1, 1]})
    assert why_stale(project) is None


def test_imported_results_do_not_vouch_for_an_arm_that_is_written_later(project):
    project.scores({"a": [1, 1]})
    project.arm("a", "def answer(text): return text")
    assert why_stale(project)


def test_a_variable_under_env_is_followed_by_its_hash(project):
    project.write(".env", "MODE=careful")
    arm_that(project, "os.environ['MODE']; os.getenv('OTHER')", system={"env": ["MODE"]})
    assert not any(b"careful" in data for data in project.files().values())
    assert "reads `OTHER` from the environment" in project.evh("validate").stdout
    opened = open_project(project.root)
    project.write(".env", "MODE=hasty")
    assert opened.runs()[0]["stale"] == "it ran with another value of the variable `MODE`"
    (project.root / ".env").unlink()
    assert why_stale(project) == "it ran with the variable `MODE` set, unlike here"
    assert why_stale(project, {"MODE": "careful"}) is None


def test_a_headers_setting_is_followed_and_its_credential_is_not(project, serve):
    project.echo_items(1)
    server = serve(lambda request: request.body)
    headers = {"X-Stage": "${STAGE}", "Authorization": "Bearer ${KEY}"}
    project.write("data/arms/a.yaml", {"system": {"http": {"url": server.url, "headers": headers}}})
    project.evh("run --goal g", env={"STAGE": "test", "KEY": "one"})
    assert why_stale(project, {"STAGE": "test", "KEY": "two"}) is None
    assert why_stale(project) is None
    assert "`STAGE`" in why_stale(project, {"STAGE": "live"})


@pytest.mark.parametrize("name", ["KEYWORD_MODE", "AUTHOR", "MAX_TOKENS", "TOKENIZER"])
def test_a_setting_is_not_taken_for_a_credential_by_a_part_of_a_word(project, serve, name):
    arm_that(project, f"os.getenv({name!r}); os.getenv('{name}_APIKEY'); os.getenv('PGPASSWORD')")
    assert f"reads `{name}` from the environment" in project.evh("validate").stdout
    http = {"url": serve(lambda request: request.body).url, "headers": {"X-Mode": f"${{{name}}}"}}
    project.write("data/arms/a.yaml", {"system": {"http": http}})
    project.evh("run --goal g", env={name: "loose"})
    assert f"`{name}`" in why_stale(project, {name: "strict"})


def test_the_order_of_keys_counts_inside_a_param_and_not_among_them(project):
    arm_that(project, "pass", params={"n": 1, "schema": {"why": 1, "answer": 2}})
    system = {"callable": "systems/a.py:answer"}
    for schema, is_stale in (({"why": 1, "answer": 2}, False), ({"answer": 2, "why": 1}, True)):
        project.write("data/arms/a.yaml", {"system": system, "params": {"schema": schema, "n": 1}})
        assert bool(why_stale(project)) == is_stale


def test_a_new_price_for_cached_input_reprices_with_no_call(project, serve):
    project.echo_items(1)
    reply = completion("t0", usage=(100, 0))
    reply["usage"]["prompt_tokens_details"] = {"cached_tokens": 80}
    server = serve(lambda _: reply)
    for cached, cost in (({}, 0.001), ({"cached_input": 0}, 0.0002)):
        price = {"input": 10, "output": 1, **cached}
        chat = {"base_url": server.url, "model": "m", "price_per_mtok": price}
        project.write("data/arms/a.yaml", {"system": {"chat": chat}})
        project.evh("run --goal g")
        assert project.json("runs")[-1]["cost_usd"] == pytest.approx(cost)
    assert len(server.requests) == 1


def test_a_finalizer_that_opens_a_file_does_not_crash_the_run(project):
    # The threshold makes the collector run at each step in turn of what follows a call.
    code = """
        import gc

        class Scratch:
            def __init__(self):
                self.me = self

            def __del__(self):
                open("notes.txt").close()

        def answer(text):
            gc.collect(0)
            Scratch()
            gc.set_threshold(gc.get_count()[0] + int(text[1:]) % 40)
            return text
    """
    project.echo_items(400)
    project.write("notes.txt", "")
    project.arm("a", code)
    running = project.start("run", "--goal", "g", "--concurrency", "1")
    said = running.communicate(timeout=120)
    assert running.returncode == 0, said

"""Past a stated limit comes a clear refusal, in a process with little memory and processor time."""

import gzip
import os
import resource
import subprocess
import tarfile

import pytest

from evaluation_harness import limits
from support.workspace import EVH

CREATE = "dataset-create --dataset-id big --input text --table"
ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(20))


def capped(project, command):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (700 * limits.MIB,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    env = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(
        [*EVH, *command.split()],
        cwd=project.root,
        env=env,
        capture_output=True,
        text=True,
        preexec_fn=cap,
        check=False,
    )
    assert "Traceback" not in done.stderr
    return done


@pytest.mark.parametrize(
    ("name", "make", "command", "expected"),
    [
        ("t.csv", lambda: b"text\n" + b"x" * (17 * limits.MIB), f"{CREATE} t.csv", "16 MiB"),
        (
            "t.csv.gz",
            lambda: gzip.compress(b"x" * limits.MIB) * 2000,
            f"{CREATE} t.csv.gz",
            "16 MiB",
        ),
        (
            "t.jsonl",
            lambda: b'{"text": %s}' % (b"[" * 200 + b"]" * 200),
            f"{CREATE} t.jsonl",
            "100 levels",
        ),
        ("t.jsonl", lambda: b'{"text": ' + b"[" * 10**6, f"{CREATE} t.jsonl", "100 levels"),
        ("l.json", lambda: b"[" * 10**6, "import-run l.json --dataset-id big", "100 levels"),
        (
            "l.json.gz",
            lambda: gzip.compress(b" " * limits.MIB) * 900,
            "import-run l.json.gz --dataset-id big",
            "512 MiB",
        ),
        ("data/goals/g.yaml", lambda: b"title: " + b"[" * 10**5, "goals", "100 levels"),
        ("data/goals/g.yaml", ALIASES.encode, "goals", "200,000 values"),
    ],
)
def test_a_file_past_a_limit(project, name, make, command, expected):
    project.write(name, make())
    done = capped(project, command)
    assert (done.returncode, expected in done.stderr, name in done.stderr) == (2, True, True), (
        done.stderr
    )


def test_an_archive_that_unpacks_past_the_limit(project):
    project.capture("c", [{"id": "a", "body": "x"}])
    entry = tarfile.TarInfo("records/a.json")
    entry.size = 5000 * limits.MIB
    project.write(
        "a.tar.gz", gzip.compress(entry.tobuf()) + gzip.compress(bytes(limits.MIB)) * 5000
    )
    done = capped(project, "capture-fetch c --from a.tar.gz")
    assert (done.returncode, "4,096 MiB" in done.stderr) == (2, True)


def test_a_reply_that_never_ends(project, serve):
    def flood(request):
        request.stream.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")
        while request.stream.write(bytes(limits.MIB)):
            pass

    project.echo_items(1)
    project.write("data/arms/a.yaml", {"system": {"http": {"url": serve(flood).url}}})
    assert "64 MiB" in capped(project, "run --goal g").stderr


@pytest.mark.parametrize("folder", ["data/datasets", "data/sources", "data/labels", ".evh"])
def test_no_link_leads_a_write_out_of_the_project(project, tmp_path, folder):
    (outside := tmp_path / "outside").mkdir()
    (project.root / folder).symlink_to(outside)
    project.write("t.csv", "text,label\na,b\n")
    assert "outside the project" in project.refused(f"{CREATE} t.csv --label label")
    assert list(outside.iterdir()) == []


def test_no_link_publishes_a_file_from_outside(project, tmp_path):
    (tmp_path / "secret").write_text("secret")
    (project.root / "data/theme").mkdir()
    (project.root / "data/theme/style.css").symlink_to(tmp_path / "secret")
    assert "outside the project" in project.refused("catalog")


def test_names_that_read_as_paths_stay_inside(project, tmp_path):
    names = ["../../escape", "/absolute", "..", "index", "CON", "a#b?c", "A", "a"]
    project.write_csv("r.csv", [{"system": name, "item": name, "ok": 1} for name in names])
    project.evh("import-run r.csv --dataset-id d --score ok")
    project.goal(measures={"ok": {"type": "imported", "pass_fail": True}})
    project.evh("catalog")
    assert project.standings().keys() == set(names)
    assert len(project.files("site/arms")) == len(names)
    assert [path.name for path in tmp_path.iterdir()] == ["project"]

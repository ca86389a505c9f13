"""Each benchmark: evh beside a peer, or beside the least that the work could take."""

import json
import sys
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import peers
import projects
from harness import Cost, Ratio, Work, evh, once, parsing, side_by_side

HEADER = (
    "| Work | Against | Times | Ratio | Peak memory | Target | |\n|---|---|--:|--:|--:|--:|---|"
)
CAPTURE = 'capture --importer jsonl --query {"path":"export.jsonl"} --capture c'
IMPORT = "import-run results.csv --dataset-id d"
RUNS = ["data/runs"]
WAIT_S = 0.05


def run(folder: Path, rounds: int) -> Iterator[Ratio]:
    works = {
        "evh": evh(
            projects.runnable(folder / "evh", 10_000), "run --goal g", reset=RUNS, expect="90.0% ["
        ),
        "pydantic-evals": peers.pydantic_evals(folder / "pydantic", 10_000),
        "Oloproof, run and gate": peers.oloproof(folder / "oloproof", 10_000),
    }
    costs, title = side_by_side(works, rounds), "Run, score and store 10,000 items"
    for name, target in zip(list(works)[1:], (0.22, 0.15), strict=True):
        yield Ratio(title, name, costs["evh"], costs[name], target, most_mb=200)


class _Slow(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(WAIT_S)
        reply = json.dumps("label-0").encode()
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(reply), reply))


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


def http(folder: Path, rounds: int) -> Iterator[Ratio]:
    with _Server(("127.0.0.1", 0), _Slow) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        system = f"{{http: {{url: 'http://127.0.0.1:{server.server_port}/'}}}}"
        projects.runnable(folder, 1000, system=system)
        work = evh(folder, "run --goal g", reset=RUNS, expect="1,000/1,000")
        ours = side_by_side({"evh": work}, rounds)["evh"]
        server.shutdown()
    yield Ratio(
        "1,000 HTTP items at 50 ms, 8 at once", "the ideal", ours, Cost(1000 * WAIT_S / 8, 0), 1.12
    )


def catalog(folder: Path, rounds: int) -> Iterator[Ratio]:
    once(evh(projects.runnable(folder, 10_000, 50), "run --goal g"))
    works = {"evh": evh(folder, "catalog"), "floor": parsing(folder, "data/runs/*/outputs.jsonl")}
    costs = side_by_side(works, rounds)
    title = "Catalog of 50 arms × 10,000 items"
    yield Ratio(title, "parsing its result rows", *costs.values(), 3, most_mb=1000)


def capture(folder: Path, rounds: int) -> Iterator[Ratio]:
    projects.export(folder, 1_000_000)
    ours = evh(
        folder, f"{CAPTURE} --sample-rate 0.01", reset=["data/captures"], expect="1,000,000 read"
    )
    costs = side_by_side({"evh": ours, "floor": parsing(folder, "export.jsonl")}, rounds)
    yield Ratio("1% capture of 1,000,000 lines", "parsing the file", *costs.values(), 1.2)

    def thousand_traces(of: int) -> Work:
        query = '{"path":"traces.jsonl"}'
        command = f"capture --importer otel --query {query} --capture c --sample-rate {1000 / of}"
        home = projects.traces(folder / f"traces-{of}", of)
        return evh(home, command, reset=["data/captures"], expect=f"{of:,} read")

    costs = side_by_side(
        {"large": thousand_traces(100_000), "small": thousand_traces(10_000)}, rounds
    )
    most_mb = 1.2 * costs["small"].peak_mb
    yield Ratio("1,000 of 100,000 traces", "1,000 of 10,000", *costs.values(), 12, most_mb)


def start(folder: Path, rounds: int) -> Iterator[Ratio]:
    folder.mkdir()
    works = {
        "evh": evh(folder, "--help"),
        "floor": Work(folder, [[sys.executable, "-c", "import click"]]),
    }
    yield Ratio("`evh --help`", "importing click", *side_by_side(works, 10 * rounds).values(), 2)


def scaling(folder: Path, rounds: int) -> Iterator[Ratio]:
    def grown(title: str, small: Path, large: Path, line: str, *reset: str) -> Ratio:
        works = {str(one): evh(one, line, reset=reset) for one in (large, small)}
        command = line.split()[0]
        return Ratio(
            f"`{command}`: {title}",
            "a tenth",
            *side_by_side(works, rounds).values(),
            12,
            memory_too=True,
        )

    sizes = {"2,000 → 20,000 items": (20_000, 5), "5 → 50 arms": (2000, 50)}
    for title, size in sizes.items():
        pair = [projects.runnable(folder / f"run {title} {one}", *one) for one in ((2000, 5), size)]
        yield grown(title, pair[0], pair[1], "run --goal g", *RUNS)
        for kind in ("pass or fail", "continuous"):
            small, large = (
                projects.results(
                    folder / f"{kind} {title} {one}", *one, continuous=kind == "continuous"
                )
                for one in ((2000, 5), size)
            )
            yield grown(f"{title}, {kind}", small, large, IMPORT, *RUNS, "data/datasets")
            for line in ("goals", "catalog", "validate"):
                yield grown(f"{title}, {kind}", small, large, line)
    small, large = (projects.export(folder / f"export {n}", n) for n in (5000, 50_000))
    yield grown("5,000 → 50,000 records", small, large, CAPTURE, "data/captures")
    yield grown("5,000 → 50,000 records", small, large, "validate")

"""Stands in for `gh api graphql --include --input -`. It serves issues.json, two nodes a page."""

import json
import os
import re
import sys
from pathlib import Path

HERE = Path(os.environ["STAND_IN_GH"])


def page(nodes, after):
    start = int(after or 0)
    more = {"hasNextPage": start + 2 < len(nodes), "endCursor": str(start + 2)}
    return {"nodes": nodes[start : start + 2], "pageInfo": more}


def answer(variables):
    issues = json.loads((HERE / "issues.json").read_text())
    if "number" in variables:
        issue = next(one for one in issues if one and one["number"] == variables["number"])
        return {"issue": {"timelineItems": page(issue["timelineItems"], variables["after"])}}
    issues = [one and one | {"timelineItems": page(one["timelineItems"], None)} for one in issues]
    return {"issues": page(issues, variables.get("after"))}


if __name__ == "__main__":
    assert sys.argv[1:] == ["api", "graphql", "--include", "--input", "-"]
    assert "GH_FORCE_TTY" not in os.environ
    request = json.load(sys.stdin)
    variables = request["variables"]
    with (HERE / "sizes.txt").open("a") as log:
        print(re.search(r"first: (\d+)", request["query"])[1], file=log)
    with (HERE / "requests.jsonl").open("a") as log:
        print(json.dumps(variables), file=log)
    if fault := next(iter(sorted(HERE.glob("fault*.json"))), None):
        code, status, headers, body = json.loads(fault.read_text())
        fault.unlink()
        if status:
            text = body if isinstance(body, str) else json.dumps(body)
            print(f"HTTP/2.0 {status} Status\n{headers}\r\n\r\n{text}")
        else:
            print(body, file=sys.stderr)
        sys.exit(code)
    print("HTTP/2.0 200 OK\nContent-Type: application/json\r\n\r")
    print(json.dumps({"data": {"repository": answer(variables)}}))

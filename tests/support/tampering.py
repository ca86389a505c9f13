"""Editing a built site as someone would who knows of its hashes."""

import json
import re

from evaluation_harness.store.hashing import digest_bytes


def first_finding_after(project, path, pattern, replacement):
    """What `verify` says once a file of `site/` is edited, and its hash is made to fit."""
    text = (project.root / "site" / path).read_text()
    edited, n_edits = re.subn(pattern, replacement, text, count=1)
    assert n_edits == 1
    project.write(f"site/{path}", edited.encode())
    manifest = json.loads((project.root / "site/api/manifest.json").read_bytes())
    manifest["files"][path] = digest_bytes(edited.encode())
    project.write("site/api/manifest.json", json.dumps(manifest))
    return project.json("verify site", code=1)["findings"][0]["problem"]

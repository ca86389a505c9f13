"""Generate the GitHub Actions workflows that `evh init --github` writes."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import jinja2

from evaluation_harness import starter
from evaluation_harness.decisions.gate import is_relative
from evaluation_harness.errors import EvhError
from evaluation_harness.runs.checkout import git, is_unreadable_checkout
from evaluation_harness.store.hashing import digest, short
from evaluation_harness.store.policies import POLICIES
from evaluation_harness.store.project import Project

SOURCE_VARIABLE = "EVH_SOURCE"
USUAL_TRUNK = "main"
_TEMPLATES = Path(starter.__file__).parent / "github"
_FOLDER = ".github/workflows"
_KINDS = ("pull-request", "pages")
_DEPLOYS_PAGES = re.compile(rb"^[^#\n]*uses:\s*[\"']?actions/deploy-pages@", re.MULTILINE)
# No quote, space or `$` is among these, so an address is inert in YAML and in a shell.
_PATH = r"[\w.~%+/@-]+"
_ADDRESS = re.compile(
    rf"(https://[\w.-]+(:\d+)?|ssh://([\w.-]+@)?[\w.-]+(:\d+)?|file://)/{_PATH}"
    rf"(#subdirectory={_PATH})?",
    re.ASCII,
)
_SCP_FORM = re.compile(r"\A([\w.-]+@[\w.-]+):(?!//)/?")
_CREDENTIAL = re.compile(r"https?://[^/]*@|\w+://[^/]*:[^/]*@|.*\?", re.IGNORECASE)
_PINNED = re.compile(r"@[0-9a-f]{40}([0-9a-f]{24})?(#|\Z)")


@dataclass(frozen=True)
class Repository:
    """The git repository that holds a project, or the one that the project's folder will become."""

    root: Path
    trunk: str
    """The branch that pull requests are merged into."""
    exists: bool

    @classmethod
    def around(cls, project: Project) -> Repository:
        nearest = Project(
            next(one for one in (project.root, *project.root.parents) if one.exists())
        )
        if not (top := git(nearest, "rev-parse", "--show-toplevel")):
            return cls(project.root, USUAL_TRUNK, exists=False)
        return cls(Path(top[0].removesuffix("\n")).resolve(), _trunk(nearest), exists=True)


@dataclass(frozen=True)
class Workflows:
    """The workflow files to write, any warnings, and whether one of them publishes the site."""

    files: dict[Path, bytes] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    publishes: bool = False


def git_address(text: str) -> str:
    """Validate the address that evh is installed from, and return it as pip takes it after `git+`.

    No error repeats the text, since it may hold a token.
    """
    address = _SCP_FORM.sub(r"ssh://\1/", text.strip().removeprefix("git+"))
    if _CREDENTIAL.match(address):
        raise EvhError(
            "the address of --install-from seems to hold a token, which a workflow would publish",
            f"Leave the option out, and give the repository a secret {SOURCE_VARIABLE} that holds "
            "the whole address.",
        )
    if not _ADDRESS.fullmatch(address):
        raise EvhError(
            "--install-from is not a git address",
            "Write it as https://HOST/OWNER/REPOSITORY.git@COMMIT, with no quotes or spaces in it.",
        )
    return address


def plan_workflows(
    project: Project, repository: Repository, address: str | None, gated_arms: Mapping[str, str]
) -> Workflows:
    """Render the workflow files, keyed by their full paths.

    They go at the top of the repository, the only place where GitHub reads them. `gated_arms` gives
    the arm that a policy gates, for a policy that is not for every arm of its goal.
    """
    if not repository.exists and project.root.exists() and is_unreadable_checkout(project):
        problem = "git cannot read the repository around this folder"
        raise EvhError(problem, "Run `git status` here to see why.")
    folder = project.root.relative_to(repository.root).as_posix()
    if any("${{" in text or not text.isprintable() for text in (folder, repository.trunk)):
        problem = (
            "a workflow cannot name a folder or branch that holds `${{` or a control character"
        )
        raise EvhError(problem, "Rename it.")
    # Projects that share a repository each have their own workflows and their own comment.
    slug = re.sub(r"[^a-z0-9]+", "-", folder.lower()).strip("-")[:60]
    slug = slug if folder in (".", slug) else f"{slug}-{short(digest(folder), 6)}"
    name = "-".join(filter(None, ["evh", slug.strip("-")]))
    from_settings = f"${{{{ secrets.{SOURCE_VARIABLE} || vars.{SOURCE_VARIABLE} }}}}"
    values = {
        "name": name,
        "folder": folder,
        "suffix": "" if folder == "." else f" ({folder})",
        "trunk": repository.trunk,
        "gated_arms": json.dumps(gated_arms),
        "source": _quoted(f"git+{address}") if address else from_settings,
    }
    paths = {kind: repository.root / _FOLDER / f"{name}-{kind}.yml" for kind in _KINDS}
    warnings = (_address_warnings(address) if address else []) + _policy_warnings(project)
    if other := _other_publisher(paths["pages"]):
        del paths["pages"]
        warnings.append(
            f"No workflow publishes the catalog: {_FOLDER}/{other} already deploys to GitHub "
            "Pages, and a repository has one site. Add `evh catalog --out DIR` to that one."
        )
    files = {path: _render(kind, values) for kind, path in paths.items()}
    return Workflows(files, warnings, publishes="pages" in paths)


def _render(kind: str, values: dict[str, str]) -> bytes:
    # GitHub's expressions use Jinja's usual braces, so the templates have other delimiters.
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<%=",
        variable_end_string="%>",
        comment_start_string="<%#",
        comment_end_string="%>",
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["quoted"] = _quoted
    return templates.get_template(f"{kind}.yml.jinja").render(values).encode()


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _address_warnings(address: str) -> list[str]:
    warnings = []
    if not _PINNED.search(address):
        warnings.append(
            "The address names no commit, so each job installs whatever is there that day. "
            "To pin it, end it with @ and a full commit hash."
        )
    if not address.startswith("https://"):
        warnings.append("GitHub's own runners have no SSH key, and none of this machine's files.")
    return warnings


def _policy_warnings(project: Project) -> list[str]:
    """Return a warning for each policy that would also gate arms that have not changed.

    Only a comparison with an arm's own earlier run lets an unchanged arm through.
    """
    policies = {name: POLICIES.read(project, name) for name in POLICIES.names(project)}
    return [
        f"The policy `{name}` gates arms that a pull request leaves unchanged too, so one weak arm "
        "would block them all. Name the arm that you release under GATED_ARMS in the workflow."
        for name, policy in policies.items()
        if not (policy.compares and is_relative(policy.baseline))
    ]


def _other_publisher(ours: Path) -> str | None:
    others = (
        path for path in sorted(ours.parent.glob("*.y*ml")) if path != ours and path.is_file()
    )
    return next((path.name for path in others if _DEPLOYS_PAGES.search(path.read_bytes())), None)


def _trunk(inside: Project) -> str:
    """Return the remote's default branch, or else `main`, or `master` if only that exists."""
    if remote := git(inside, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"):
        return remote[0].strip().removeprefix("refs/remotes/origin/")
    names = (USUAL_TRUNK, "master")
    found = (name for name in names if git(inside, "show-ref", "--verify", f"refs/heads/{name}"))
    return next(found, USUAL_TRUNK)

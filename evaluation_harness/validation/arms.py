"""Write notes on the changes to an arm that evh cannot detect."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from evaluation_harness.environment import setting
from evaluation_harness.store.arms import Arm
from evaluation_harness.store.chat_variables import setting_names
from evaluation_harness.store.credential_names import suggests_a_credential
from evaluation_harness.store.project import Project
from evaluation_harness.store.project_files import entry_files
from evaluation_harness.text.phrasing import listed
from evaluation_harness.usercode.mentions import mentions_of

_UNSEEN = (
    "evh cannot see a change to an environment variable, to `.env`, to an installed package, to a "
    "server, or to a file that native code or a child process opens. Name variables under an "
    "arm's `env` and files under its `files`; for the rest, change its `version`."
)


def notes_on_the_unseen(project: Project, arms: Mapping[str, Arm]) -> Iterator[str]:
    """Yield notes on what could change an arm's outputs while its run still looks current."""
    if any(not arm.system.recorded for arm in arms.values()):
        yield _UNSEEN
    for name, arm in arms.items():
        system = arm.system
        read = mentions_of(project, entry_files(project, system)).variables - {*system.env}
        if unlisted := sorted(f"`{one}`" for one in read if not suggests_a_credential(one)):
            yield (
                f"The code of the arm `{name}` reads {listed(unlisted)} from the environment. "
                "A change there is seen only if the arm's `env` lists the variable."
            )
        named = system.http.settings if system.http else []
        named += setting_names(system.chat) if system.chat else []
        if unset := [f"`{one}`" for one in named if not setting(one)]:
            yield f"A change to the arm `{name}` cannot be seen without {listed(unset)} set here."

import json

import pytest

from support.servers import completion, prompt_of


@pytest.fixture
def judged(project, serve):
    """The arm `a` on 12 items, and a judge `ok` whose server replies with `reply(prompt)`."""

    def handle(request):
        reply = server.reply(prompt_of(request))
        if reply in ("pass", "fail"):
            reply = json.dumps({"reason": "synthetic", "verdict": reply})
        return completion(reply, server.model) if isinstance(reply, str) else reply

    def declare(chat=(), **settings):
        chat = {"base_url": server.url, "model": "m", **dict(chat)}
        project.goal(
            measures={"ok": {"type": "judge", "rubric": "Is it right?", "chat": chat, **settings}}
        )

    server = serve(handle)
    server.model, server.reply, server.declare = "served-1", lambda _: "pass", declare
    project.echo_items(12)
    project.arm("a", "def answer(text): return 'answer to ' + text")
    project.policy({"min": 0.5})
    declare()
    return server


@pytest.fixture
def figure(project):
    """An arm's estimate on the measure `ok`; None if it has none that is current."""
    return lambda arm="a": (project.standings()[arm]["metrics"].get("ok") or {}).get("estimate")

"""The `judge` measure. A question that was paid for once is never asked again."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from evaluation_harness.runs.budget import Budget
from evaluation_harness.runs.runner import Runner
from evaluation_harness.runs.threads import Threads
from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.questions import question, template_of
from evaluation_harness.scoring.replies import read_reply
from evaluation_harness.scoring.saving import total_cost
from evaluation_harness.scoring.scorer import Explained, Grade, Scorer, within
from evaluation_harness.scoring.summary import Spending
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.measures import Judge
from evaluation_harness.store.project import Project
from evaluation_harness.store.verdicts import Verdict, VerdictFile
from evaluation_harness.systems.chat_client import ChatClient
from evaluation_harness.web import WebError

_Request = tuple[str, str]
"""Its hash, and the question."""


class JudgeScorer(Scorer):
    reads_inputs = True
    is_paid = True

    def __init__(self, project: Project, judge: Judge, budget: Budget, spending: Spending) -> None:
        self._judge, self._budget, self._spending = judge, budget, spending
        self._template = template_of(judge)
        self._verdicts = VerdictFile(project, judge)
        self.needs_reference = judge.may_read_reference
        self.pass_fail = judge.range is None
        self.on_progress: Callable[[int, int], object] = lambda _done, _total: None
        self._asked: set[str] = set()

    def connect(self) -> None:
        self._client()

    def _client(self) -> ChatClient:
        """Built only to ask, so that stored replies need no key."""
        return ChatClient(self._judge.chat, connections=self._judge.concurrency)

    def grade(self, cases: Sequence[Case]) -> Sequence[Grade]:
        requests = [self._request(case) for case in cases]
        stored = self._verdicts.by_request
        known = self._asked if self.asks_again else stored
        unasked = {key: text for key, text in requests if key not in known}
        self._spending.n_reused += len({key for key, _ in requests} - {*unasked, *self._asked})
        failures = self._ask(list(unasked.items())) if unasked else {}
        unpaid = Explained("scorer_error", "the judge was not asked, because of --max-cost")
        return [
            failures.get(key) or (self._read(stored[key]) if key in stored else unpaid)
            for key, _ in requests
        ]

    def _request(self, case: Case) -> _Request:
        chat, text = self._judge.chat, question(self._template, case)
        return digest([chat.base_url, chat.model, chat.params, chat.system_prompt, text]), text

    def _ask(self, requests: list[_Request]) -> dict[str, Explained]:
        failures: dict[str, Explained] = {}
        n_before = len(self._asked)

        def keep(request: _Request, answer: Verdict | Explained) -> None:
            if isinstance(answer, Explained):
                failures[request[0]] = answer
            else:
                self._verdicts.add(answer)
                self._asked.add(request[0])
                self._budget.charge(answer.cost_usd)
                self._spending.n_paid += 1
                self._spending.cost_usd = total_cost([self._spending.cost_usd, answer.cost_usd])
            self.on_progress(len(self._asked) - n_before + len(failures), len(requests))

        ask = partial(self._ask_one, self._client())
        self._budget.expect_new_prices()
        self._verdicts.tidy()
        with Threads() as threads:
            try:
                Runner(threads, ask, keep, self._judge.concurrency, self._budget.admits).run(
                    requests
                )
            finally:
                self._verdicts.tidy()
        return failures

    def _ask_one(self, client: ChatClient, request: _Request) -> Verdict | Explained:
        key, text = request
        prompts = {"system": self._judge.chat.system_prompt, "user": text}
        try:
            reply = client.complete([{"role": r, "content": c} for r, c in prompts.items() if c])
        except WebError as error:
            return Explained(
                "scorer_error", f"the judge's request failed: {error.kind}", error.detail
            )
        return Verdict(
            request=key,
            reply=reply.text or "",
            served_model=reply.served_model,
            cut_short=reply.finish_reason == "length",
            cost_usd=reply.cost_usd,
        )

    def _read(self, verdict: Verdict) -> Explained:
        score, rationale = read_reply(verdict.reply, self._judge.range)
        if score is None:
            why = "was cut short" if verdict.cut_short else "gives no single verdict"
            grade: float | Explained = Explained("unreadable_reply", f"the judge's reply {why}")
        else:
            grade = within(score, self._judge.range)
        explained = grade if isinstance(grade, Explained) else Explained(grade)
        return explained._replace(
            rationale=rationale, served_model=verdict.served_model, cost_usd=verdict.cost_usd
        )

"""The scorer that calls a judge model. A question with a readable reply is not asked again."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from evaluation_harness.runs.budget import Budget
from evaluation_harness.runs.runner import Runner
from evaluation_harness.runs.threads import Threads
from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.scorer import NOT_ASKED, Explained, is_score, total_cost
from evaluation_harness.scoring.stored_judge import Request, StoredJudge
from evaluation_harness.scoring.summary import Spending
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.verdicts import Verdict, Verdicts
from evaluation_harness.systems.chat_client import ChatClient
from evaluation_harness.systems.checking import check_chat
from evaluation_harness.web.client import WebError

_UNPAID = Explained("scorer_error", "the judge was not asked, because of --max-cost")


class JudgeScorer(StoredJudge):
    """A judge that asks its model for the replies that are not stored yet.

    It lasts for one command, and in that time asks no question twice, even if the call failed.
    """

    is_paid = True

    def __init__(
        self, judge: Judge, verdicts: Verdicts, budget: Budget, spending: Spending
    ) -> None:
        super().__init__(judge, verdicts)
        check_chat(judge.chat)
        self._budget, self._spending = budget, spending
        self.on_progress: Callable[[int, int], object] = lambda _done, _total: None
        self._answered: set[str] = set()
        self._failures: dict[str, Explained] = {}

    def warnings(self) -> list[str]:
        # Not refused, since earlier releases sent such braces as they are.
        return [
            f"`{written}` stands only inside code, so the judge is not given it. To have it "
            f"filled, put it on a line of its own. If it is meant as code, write `\\{written}`."
            for written in self.judge.named_only_in_code
        ]

    def connect(self) -> None:
        self._client()

    def _client(self) -> ChatClient:
        """Build the chat client, which is done only to ask, so that stored replies need no key."""
        return ChatClient(self.judge.chat, connections=self.judge.concurrency)

    def grade_from(self, case: Case, replies: Sequence[Explained]) -> Explained:
        grade = super().grade_from(case, replies)
        if grade.order_changed is not None:
            self._spending.order_changed[self._request(case).sha256] = grade.order_changed
        return grade

    def _replies_to(self, requests: Sequence[Request]) -> list[Explained]:
        grades = list(map(self._grade_so_far, requests))
        untried = {one.sha256 for one in requests} - self._answered - self._failures.keys()
        pairs = list(zip(requests, grades, strict=True))
        to_ask = {r.sha256: r for r, grade in pairs if r.sha256 in untried and not is_score(grade)}
        self._spending.n_reused += len(untried) - len(to_ask)
        if to_ask:
            self._ask(list(to_ask.values()))
        return [self._grade_so_far(r) if r.sha256 in to_ask else grade for r, grade in pairs]

    def _grade_so_far(self, request: Request) -> Explained:
        if request.sha256 in self._failures:
            return self._failures[request.sha256]
        if self.asks_again and request.sha256 not in self._answered:
            return _UNPAID
        grade = self.stored_grade(request)
        return _UNPAID if grade is NOT_ASKED else grade

    def _ask(self, requests: list[Request]) -> None:
        n_before = len(self._answered) + len(self._failures)

        def keep(request: Request, answer: Verdict | Explained) -> None:
            if isinstance(answer, Explained):
                self._failures[request.sha256] = answer
            else:
                self.verdicts.add(answer)
                self._answered.add(request.sha256)
                self._budget.charge(answer.cost_usd)
                self._spending.n_paid += 1
                self._spending.cost_usd = total_cost([self._spending.cost_usd, answer.cost_usd])
            self.on_progress(len(self._answered) + len(self._failures) - n_before, len(requests))

        ask = partial(self._ask_one, self._client())
        self._budget.expect_prices_of(self)
        with Threads() as threads:
            runner = Runner(threads, ask, keep, self.judge.concurrency, self._budget.admits)
            try:
                runner.run(requests)
            finally:
                self.verdicts.seal()

    def _ask_one(self, client: ChatClient, request: Request) -> Verdict | Explained:
        prompts = {"system": request.system_prompt, "user": request.prompt}
        try:
            reply = client.complete([{"role": r, "content": c} for r, c in prompts.items() if c])
        except WebError as error:
            return Explained(
                "scorer_error", f"the judge's request failed: {error.kind}", error.detail
            )
        return Verdict(
            request=request.sha256,
            key_order=self.judge.key_order,
            reply=reply.refusal or reply.text or "",
            served_model=reply.served_model,
            cut_short=reply.cut_short or reply.is_filtered,
            refused=bool(reply.refusal),
            cost_usd=reply.cost_usd,
        )

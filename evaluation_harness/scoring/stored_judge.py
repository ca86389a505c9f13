"""Grade cases from a judge's stored replies, without calling the model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.choices import read_choice
from evaluation_harness.scoring.material import lack_of
from evaluation_harness.scoring.pairs import SAME_ANSWER, PairedCase, of_both_orders
from evaluation_harness.scoring.questions import Question
from evaluation_harness.scoring.replies import read_reply
from evaluation_harness.scoring.scorer import NOT_ASKED, Explained, Grade, Scorer, within
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.judge_measure import Judge, is_of_answer
from evaluation_harness.store.verdicts import Verdict, Verdicts

_YES_OR_NO = ("yes", "no", "true", "false")


class Request(NamedTuple):
    """One question for a judge. Its hash is the key of its stored replies."""

    sha256: str
    system_prompt: str | None
    prompt: str
    case: Case


class StoredJudge(Scorer):
    """A scorer that only reads stored replies. `JudgeScorer` extends it to ask for missing ones."""

    reads_inputs = True

    def __init__(self, judge: Judge, verdicts: Verdicts) -> None:
        self.judge, self.verdicts = judge, verdicts
        self.question = Question(judge)
        self.needs_reference = judge.may_read_reference
        self.pass_fail = judge.is_pass_fail

    def grade(self, cases: Sequence[Case]) -> Sequence[Grade]:
        asked = list(map(self.requests, cases))
        replies = iter(self._replies_to([request for own in asked for request in own]))
        return [
            self.grade_from(case, [next(replies) for _ in own])
            for case, own in zip(cases, asked, strict=True)
        ]

    def exclusion(self, item: Case) -> Explained | None:
        return lack_of(item, [name for name in self.question.further if not is_of_answer(name)])

    def requests(self, case: Case) -> list[Request]:
        """Return the questions for a case: one, or one for each order of two answers.

        The list is empty if there is nothing to ask.
        """
        if isinstance(case, PairedCase):
            return [] if self.question.are_alike(case) else [*map(self._request, case.both_orders)]
        return [] if lack_of(case, self.question.further) else [self._request(case)]

    def grade_from(self, case: Case, replies: Sequence[Explained]) -> Explained:
        """Return a case's grade, given the grade of the reply to each of its requests."""
        if isinstance(case, PairedCase):
            return of_both_orders(*replies) if replies else SAME_ANSWER
        return lack_of(case, self.question.further) or replies[0]

    def _replies_to(self, requests: Sequence[Request]) -> list[Explained]:
        return list(map(self.stored_grade, requests))

    def _request(self, case: Case) -> Request:
        chat, prompts = self.judge.chat, self.question.prompts(case)
        return Request(digest([chat.base_url, chat.model, chat.params, *prompts]), *prompts, case)

    def stored_grade(self, request: Request) -> Explained:
        """Grade the stored reply to a request.

        If merged branches disagree, the worse one counts.
        """
        grades = [
            self.read(reply, request.case) for reply in self.verdicts.standing(request.sha256)
        ]
        return min(grades, key=self._worst_first, default=NOT_ASKED)

    def read(self, verdict: Verdict, case: Case) -> Explained:
        """Parse one stored reply into a grade."""
        graded = self.question.graded(case)
        if isinstance(case, PairedCase):
            score, rationale = read_choice(verdict.reply, graded)
            score = 1 - score if case.is_swapped and score is not None else score
        else:
            score, rationale = read_reply(verdict.reply, self.judge.range, graded, self._unasked)
        grade: float | Explained
        if verdict.cut_short:
            grade = Explained("unreadable_reply", "the judge's reply was cut short")
        elif verdict.refused:
            grade = Explained("unreadable_reply", "the judge refused")
        elif score is None:
            grade = Explained("unreadable_reply", "the judge's reply gives no single verdict")
        else:
            grade = within(score, self.judge.range)
        explained = grade if isinstance(grade, Explained) else Explained(grade)
        return explained._replace(
            rationale=rationale, served_model=verdict.served_model, cost_usd=verdict.cost_usd
        )

    @property
    def _unasked(self) -> tuple[str, ...]:
        """The words that are not a verdict by themselves under the judge's preset.

        No preset asks a yes-or-no question, and only one asks whether an output is correct.
        """
        if self.judge.preset == "correctness":
            return _YES_OR_NO
        return (*_YES_OR_NO, "correct", "incorrect") if self.judge.preset else ()

    def _worst_first(self, grade: Explained) -> tuple[bool, float]:
        if not isinstance(grade.cell, float):
            return True, 0.0
        return False, grade.cell if self.judge.better == "higher" else -grade.cell

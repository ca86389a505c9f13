"""Grading by the replies that a judge has already given. Nothing here calls it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from evaluation_harness.scoring.case import Case
from evaluation_harness.scoring.questions import Question
from evaluation_harness.scoring.replies import read_reply
from evaluation_harness.scoring.scorer import Explained, Grade, Scorer, within
from evaluation_harness.store.conditions import value_text
from evaluation_harness.store.hashing import digest
from evaluation_harness.store.judge_measure import Judge
from evaluation_harness.store.verdicts import Verdict, Verdicts

NOT_ASKED = Explained("scorer_error", "the judge has not been asked")


class Request(NamedTuple):
    sha256: str
    system_prompt: str | None
    prompt: str
    case: Case


class StoredJudge(Scorer):
    reads_inputs = True

    def __init__(self, judge: Judge, verdicts: Verdicts) -> None:
        self.judge, self.verdicts = judge, verdicts
        self.question = Question(judge)
        self.needs_reference = judge.may_read_reference
        self.pass_fail = judge.range is None

    def grade(self, cases: Sequence[Case]) -> Sequence[Grade]:
        return [self.stored_grade(self.request(case)) for case in cases]

    def request(self, case: Case) -> Request:
        chat, prompts = self.judge.chat, self.question.prompts(case)
        return Request(digest([chat.base_url, chat.model, chat.params, *prompts]), *prompts, case)

    def stored_grade(self, request: Request) -> Explained:
        """Where merged branches had different verdicts, the worse one counts."""
        grades = [
            self.read(reply, request.case) for reply in self.verdicts.standing(request.sha256)
        ]
        return min(grades, key=self._worst_first, default=NOT_ASKED)

    def read(self, verdict: Verdict, case: Case) -> Explained:
        graded = f"{value_text(case.input)}\n{value_text(case.output)}"
        score, rationale = read_reply(verdict.reply, self.judge.range, graded)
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

    def _worst_first(self, grade: Explained) -> tuple[bool, float]:
        if not isinstance(grade.cell, float):
            return True, 0.0
        return False, grade.cell if self.judge.better == "higher" else -grade.cell

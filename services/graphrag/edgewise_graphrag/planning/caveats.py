"""Says what a question asked for that its plan does not have, so that no reply is silently about another."""

import re
from collections.abc import Iterator
from datetime import datetime

from edgewise.models.common import Notice
from edgewise.models.queries import Plan
from edgewise_graphrag.planning.bounds import are_alternatives
from edgewise_graphrag.planning.periods import periods_in, unread_time, versions_in

_DENIAL = r"(?:\b(?:not|no(?! longer)|never|cannot|neither|without|except|excluding|other than)|n['’]t)\b"  # noqa: RUF001
_UNHEEDED = re.compile(
    rf"{_DENIAL}|\bun(?:changed|modified|touched|connected|related|reachable)\b", re.IGNORECASE
)
_DENIED_MISMATCH = re.compile(
    rf"{_DENIAL} (?:\w+ ){{0,2}}(?:mismatch|incompatib|broken|wrong|clash|conflict|error)", re.IGNORECASE
)
"""Other denials, as in "do not fit", are what makes a question one about mismatches."""


UNANSWERABLE = frozenset({"negation_not_understood", "time_not_understood"})
"""With one of these, the plan's results would answer another question."""


def caveats(question: str, plan: Plan, now: datetime) -> Iterator[Notice]:
    if plan.intent in ("search", "containing"):
        return
    for mention in plan.mentions:  # a node may be called "Not found" or "Every day"
        question = question.replace(mention.text, "…")
    if (_DENIED_MISMATCH if plan.intent == "mismatches" else _UNHEEDED).search(question):
        message = "The negation was not understood, so there are no results. Ask without it, or send a plan."
        yield Notice(code="negation_not_understood", message=message)
    if plan.intent != "changes":
        return
    if unread := unread_time(question, now):
        message = (
            f"{unread[:200]!r} was not understood, so there are no results. Write a date as in 2026-03-01."
        )
        yield Notice(code="time_not_understood", message=message)
    versions = list(versions_in(question, 1))
    has_gaps = any(each.has_gaps for each in versions) or any(
        each.has_gaps for each in periods_in(question, now)
    )
    if has_gaps or are_alternatives(versions):
        message = "Changes are counted over one range, so any between those versions or dates are included."
        yield Notice(code="range_widened", message=message)

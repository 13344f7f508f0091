"""Checks a plan against the question as a whole.

Each word may have found a place in the grammar, and the plan still answer another question.
"""

import re

from edgewise.models.selections import EVENTS, AllMet, Criterion, Has, Is, NoneMet, Selection, is_
from edgewise_graphrag.planning.stream import Token

_OF_EVERY_WORKFLOW = (Has(has="nodes"), Has(has="nodes", where=is_("does", "start")))
_SETS = {"nodes": "nodes", "edges": "edges", "branches": "edges", "inputs": "fields", "fields": "fields"}
_FOR_CONTENTS = re.compile(
    r"\b(?:how many|how much|which|what) (?:(?:kinds?|sorts?|types?) of )?"
    r"(?P<noun>data|info(?:rmation)?|content|people|entries"
    r"|(?:tenant|account|user|row|record|item|file|event|submission|channel|table|value)s)\b",
    re.IGNORECASE,
)
"""Fillers anywhere else. They are what workflows handle, of which the index has only the fields."""


def unanswered(
    question: str, selection: Selection, tokens: list[Token], *, is_of_one_workflow: bool
) -> list[Token]:
    """The words that ask for something that the selection does not give."""
    parts = [part for _, part in selection.parts()]
    has_events = selection.of in EVENTS or any(isinstance(each, Has) and each.has in EVENTS for each in parts)
    left = [token for token in tokens if token.symbol in ("who", "when") and not has_events]
    first = tokens[0]
    is_asked = first.symbol in _SETS and first.follows("which", "what") and not first.follows("has", "have")
    if is_asked and selection.of == "workflows" and not any(each.symbol == "workflows" for each in tokens):
        left.append(first)
    is_of_all = selection.of == "workflows" and not (parts or selection.tally or is_of_one_workflow)
    if is_of_all and not any(token.symbol == "workflows" for token in tokens):
        left += tokens[:-1]
    if selection.where in _OF_EVERY_WORKFLOW and not selection.top:
        left += [token for token in tokens[:-1] if token.symbol != "workflows"]
    if first.symbol == "workflows" and first.follows("which", "what") and isinstance(selection.where, AllMet):
        # A workflow that is named there is not the one that is sought.
        is_named = any(isinstance(each, Is) and each.attribute == "workflow" for each in selection.where.all)
        left += [token for token in tokens if token.symbol == "workflow" and is_named]
    if any(map(_contradicts_itself, (each.all for each in parts if isinstance(each, AllMet)))):
        left += [token for token in tokens if token.symbol == "not"]
    return left + ([] if selection.of == "fields" else _contents_asked_for(question, tokens))


def _contradicts_itself(conditions: list[Criterion]) -> bool:
    return any(NoneMet(none=[each]) in conditions for each in conditions)


def _contents_asked_for(question: str, tokens: list[Token]) -> list[Token]:
    """As in "which tables do we write to", but not in "which data steps"."""
    if not (found := _FOR_CONTENTS.search(question)):
        return []
    start, end = found.span("noun")
    is_read = any(
        token.start <= start < token.end or (token.start == end + 1 and token.symbol in (*_SETS, "workflows"))
        for token in tokens
    )
    return [] if is_read else [Token("unknown", start, end, text=found["noun"])]

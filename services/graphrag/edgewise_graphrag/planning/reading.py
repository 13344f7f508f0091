"""From a question to a plan, with no language model."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import get_args

from edgewise.models.queries import Action, Mention, Plan
from edgewise_core.canvas import RelationType
from edgewise_core.values import JsonObject
from edgewise_graphrag.planning import bounds, periods
from edgewise_graphrag.planning.authors import author_in, strangers_in
from edgewise_graphrag.planning.judging import PLANS, Reading, judged, ways_to_read, with_spans
from edgewise_graphrag.planning.lexicon import CONTENT, Token, condensed, tokens_of
from edgewise_graphrag.planning.names import names_in
from edgewise_graphrag.words import in_words, name_key

MOST_WORDS = 60
"""A longer question is taken as a description of what to find."""

_SURE_OF_DIRECTION = {"path": 0.8, "neighbours": 0.5}
_MOST_NAMES = 5
_DIRECTLY = re.compile(
    r"\b(?:direct(?:ly)?|immediate(?:ly)?|straight)\b(?! (?:or|and) indirect)", re.IGNORECASE
)
_USED = re.compile(r"\b(?:is|are|do we|who)\b.*\buse[sd]?\b", re.IGNORECASE)
"""Asked of all workflows, "where is Slack used" is not about what follows it."""
_ASKED_FOR = {"edge": "edges", "node": "entities", "workflow": "workflows"}
_BEFORE_WHAT_IS_ASKED_FOR = frozenset(
    {
        "what",
        "how",
        "ask",
        "we",
        "be",
        "there",
        "of",
        "kind",
        "type",
        "mismatch",
        "wrong",
        "fails",
        "added",
        "removed",
        "modified",
    }
)


@dataclass(frozen=True, slots=True)
class Background:
    """What a question's words may refer to."""

    now: datetime
    names: Collection[str] = ()
    """As `name_key` gives them."""
    authors: Collection[str] = ()
    latest_version: int | None = None
    """None if the question is about all workflows."""
    asker: str | None = None


def read(question: str, background: Background) -> Plan:
    tokens = tokens_of(question)
    if len(tokens) > MOST_WORDS:
        return Plan(read_by="builtin")
    names = names_in(question, tokens, background.names)
    certain = [name.token for name in names if name.is_certain]

    def is_free(token: Token) -> bool:
        """Not a part of a name, as in "after Version 2 export"."""
        return not any(
            name.start < token.end < name.end or (name.start <= token.start and name.end == token.end)
            for name in certain
        )

    latest = background.latest_version
    versions = [each for each in periods.versions_in(question, latest or 1) if is_free(each.token)]
    times = [each for each in periods.periods_in(question, background.now) if is_free(each.token)]
    marks = [*(each.token for each in versions), *(each.token for each in times)]
    steps = periods.steps_in(question)
    steps = steps if steps and is_free(steps[0]) else None
    marks += [steps[0]] if steps else []
    author = author_in(question, background.authors, background.asker)
    authors = [author] if author and is_free(author[0]) else list(strangers_in(question))[:1]

    doubtful = [name.token for name in names if not name.is_certain][:_MOST_NAMES]
    marked = with_spans(tokens, [*marks, *certain])
    readings = [judged(question, way) for way in ways_to_read(question, marked, doubtful)]
    for token, _ in authors:
        if author or token._replace(symbol=CONTENT) in marked:
            as_author = judged(question, condensed(with_spans(marked, [token])))
            readings = [as_author, *readings] if PLANS[as_author.label]["intent"] == "changes" else readings
    best = max(readings, key=lambda reading: reading.conviction)
    best = _in_its_setting(question, best, versions, is_of_one_workflow=bool(latest))

    fields: JsonObject = PLANS[best.label] | {"mentions": _mentions(question, best)}
    if fields["intent"] == "search" and latest:
        spelt = (question[name.start : name.end] for name in certain[:_MOST_NAMES])
        fields["mentions"] = [Mention(text=text) for text in spelt if " " in in_words(text)]
    if fields["intent"] == "changes":
        fields |= bounds.of_changes(versions, times, is_of_one_workflow=bool(latest))
        fields["author"] = next((name for token, name in authors if token in best.tokens), None)
    else:
        # "Mail the orders of yesterday" and "what follows yesterday's orders" are about the present.
        last = None if best.label == "search" else best.tokens[-1]
        times = [each for each in times if each.is_as_of or each.token == last]
        fields |= bounds.of_view(versions if latest else [], times, background.now)
    if steps and fields["intent"] == "neighbours":
        fields["depth"] = steps[1]
    return Plan.model_validate(fields | _details(question, best) | {"read_by": "builtin"})


def _in_its_setting(
    question: str, reading: Reading, versions: list[periods.Versions], *, is_of_one_workflow: bool
) -> Reading:
    """What the classifier cannot know, as it sees neither numbers nor what the question is asked of."""
    if is_of_one_workflow:
        is_comparison = reading.label == "search" and any(each.first < each.last for each in versions)
        return reading._replace(label="changes") if is_comparison else reading
    is_about_data = any(token.symbol in ("data", "output", "input") for token in reading.tokens)
    if PLANS[reading.label]["intent"] == "neighbours" and _USED.search(question) and not is_about_data:
        return reading._replace(label="containing")
    return reading


def _details(question: str, reading: Reading) -> JsonObject:
    intent = PLANS[reading.label]["intent"]
    fields: JsonObject = {"asks_for": _asked_for(question, reading, intent)}
    if intent == "containing" and any(token.symbol == "or" for token in reading.tokens):
        fields["needs"] = "any"
    if intent == "changes" and (actions := _actions_listed(reading)):
        fields["actions"] = actions
    if intent == "neighbours" and _DIRECTLY.search(question):
        fields["depth"] = 1
    if reading.label_share < _SURE_OF_DIRECTION.get(intent, 0):
        fields["direction"] = "both"
    if intent in ("list", "changes"):
        said = name_key(question)
        fields["relation_type"] = next(
            (kind for kind in get_args(RelationType) if name_key(kind) in said), None
        )
    return fields


def _actions_listed(reading: Reading) -> list[str]:
    """Where the words leave no doubt. Beside another, as in "added or changed", "changed" means modified."""
    said = {token.symbol for token in reading.tokens}
    named = said.intersection(get_args(Action))
    steps = pairwise(token.symbol for token in reading.tokens)
    if named and any("changed" in step and {"and", "or"}.intersection(step) for step in steps):
        named.add("modified")
    return sorted(named) if len(named) > 1 or said.isdisjoint({"changed", CONTENT}) else []


def _asked_for(question: str, reading: Reading, intent: str) -> str | None:
    """A walk or a search for "which step" is answered by edges too, as they name the steps at their ends."""
    noun = next((token for token in reading.tokens if token.symbol not in _BEFORE_WHAT_IS_ASKED_FOR), None)
    if noun is None or noun.symbol not in _ASKED_FOR or question[noun.start : noun.end].lower() == "things":
        return None
    is_heeded = intent in ("changes", "list", "mismatches") or noun.symbol == "workflow"
    return _ASKED_FOR[noun.symbol] if is_heeded else None


def _mentions(question: str, reading: Reading) -> list[Mention]:
    mentions, previous_end, absent = [], 0, False
    for slot in reading.slots:
        before = {token.symbol for token in reading.tokens if previous_end <= token.start < slot.start}
        # "Without X or Y" denies both.
        absent = reading.label == "containing" and ("not" in before or (absent and before == {"or"}))
        mentions.append(Mention(text=question[slot.start : slot.end], absent=absent))
        previous_end = slot.end
    return mentions[::-1] if reading.label == "reversed path" else mentions

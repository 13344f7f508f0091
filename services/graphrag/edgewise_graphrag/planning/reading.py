"""From a question to a plan, with no language model."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import get_args

from edgewise.models.queries import Mention, Plan
from edgewise_core.canvas import RelationType
from edgewise_core.values import JsonObject
from edgewise_graphrag.planning import bounds, periods
from edgewise_graphrag.planning.judging import PLANS, Reading, judged, ways_to_read, with_spans
from edgewise_graphrag.planning.lexicon import CONTENT, Token, condensed, tokens_of
from edgewise_graphrag.planning.names import names_in
from edgewise_graphrag.words import in_words, name_key

MOST_WORDS = 60
"""A longer question is taken as a description of what to find."""

_SURE_OF_DIRECTION = {"path": 0.8, "neighbours": 0.5}
_MOST_NAMES = 5


@dataclass(frozen=True, slots=True)
class Background:
    """What a question's words may refer to."""

    now: datetime
    names: Collection[str] = ()
    """As `name_key` gives them."""
    authors: Collection[str] = ()
    latest_version: int | None = None
    """None if the question is about all workflows."""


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
    author = periods.author_in(question, background.authors)
    authors = [author] if author and is_free(author[0]) else list(periods.strangers_in(question))[:1]

    doubtful = [name.token for name in names if not name.is_certain][:_MOST_NAMES]
    marked = with_spans(tokens, [*marks, *certain])
    readings = [judged(question, way) for way in ways_to_read(question, marked, doubtful)]
    for token, _ in authors:
        if author or token._replace(symbol=CONTENT) in marked:
            as_author = judged(question, condensed(with_spans(marked, [token])))
            readings = [as_author, *readings] if PLANS[as_author.label]["intent"] == "changes" else readings
    best = max(readings, key=lambda reading: reading.conviction)

    fields: JsonObject = PLANS[best.label] | {"mentions": _mentions(question, best)}
    if fields["intent"] == "search" and latest:
        spelt = (question[name.start : name.end] for name in certain[:_MOST_NAMES])
        fields["mentions"] = [Mention(text=text) for text in spelt if " " in in_words(text)]
    if fields["intent"] == "changes":
        fields |= bounds.of_changes(versions, times)
        fields["author"] = next((name for token, name in authors if token in best.tokens), None)
    else:
        fields |= bounds.of_view(versions if latest else [], times, background.now)
    if best.label_share < _SURE_OF_DIRECTION.get(fields["intent"], 0):
        fields["direction"] = "both"
    if fields["intent"] in ("list", "changes"):
        said = name_key(question)
        fields["relation_type"] = next(
            (kind for kind in get_args(RelationType) if name_key(kind) in said), None
        )
    return Plan.model_validate(fields | {"read_by": "builtin"})


def _mentions(question: str, reading: Reading) -> list[Mention]:
    mentions, previous_end = [], 0
    for slot in reading.slots:
        is_denied = any(
            token.symbol == "not" and previous_end <= token.start < slot.start for token in reading.tokens
        )
        absent = is_denied and reading.label == "containing"
        mentions.append(Mention(text=question[slot.start : slot.end], absent=absent))
        previous_end = slot.end
    return mentions[::-1] if reading.label == "reversed path" else mentions

"""From a question to a plan, with no language model.

A question may be read in several ways, as a word may be a name or not. Each is classified, and the most
convincing wins.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import combinations, pairwise
from typing import NamedTuple, get_args

from edgewise.models.queries import Mention, Plan
from edgewise_core.canvas import RelationType
from edgewise_core.values import JsonObject
from edgewise_graphrag.planning import bounds, periods
from edgewise_graphrag.planning.intents import trained
from edgewise_graphrag.planning.lexicon import CONTENT, NAME, Token, condensed, tokens_of
from edgewise_graphrag.planning.names import names_in, overlap
from edgewise_graphrag.words import name_key

MOST_WORDS = 60
"""A longer question is taken as a description of what to find."""

_PLANS: dict[str, JsonObject] = {
    "downstream": {"intent": "neighbours"},
    "upstream": {"intent": "neighbours", "direction": "upstream"},
    "around": {"intent": "neighbours", "direction": "both"},
    "far downstream": {"intent": "neighbours", "depth": None},
    "far upstream": {"intent": "neighbours", "direction": "upstream", "depth": None},
    "path": {"intent": "path"},
    "reversed path": {"intent": "path"},
    "any path": {"intent": "path", "direction": "both"},
    **{name: {"intent": "changes", "action": name} for name in ("added", "removed", "modified")},
    **{name: {"intent": name} for name in ("changes", "mismatches", "containing", "list", "search")},
}
_MENTIONS = {"neighbours": 1, "path": 2}
_LEAST_CONVICTION = 0.3
_LEAST_WITHOUT_NAMES = 0.6
_SURE_OF_DIRECTION = 0.8
_MOST_DOUBTFUL_NAMES = 5
_MOST_WORDS_IN_A_THING = 3
_MOST_WORDS_LEFT_OVER = 2


@dataclass(frozen=True, slots=True)
class Background:
    """What a question's words may refer to."""

    now: datetime
    names: Collection[str] = ()
    """As `name_key` gives them."""
    authors: Collection[str] = ()
    latest_version: int | None = None
    """None if the question is about all workflows."""
    synonyms: Mapping[str, str] = field(default_factory=dict)
    """For words of no class, the class that they seem to belong to."""


class _Reading(NamedTuple):
    conviction: float
    label: str
    label_share: float
    tokens: list[Token]
    slots: list[Token]


def read(question: str, background: Background) -> Plan:
    tokens = tokens_of(question)
    if len(tokens) > MOST_WORDS:
        return Plan(read_by="builtin")
    names = names_in(question, tokens, background.names)
    certain = [name.token for name in names if name.is_certain]

    def is_free(token: Token) -> bool:
        return not any(name.start <= token.start and token.end <= name.end for name in certain)

    latest = background.latest_version
    versions = [each for each in periods.versions_in(question, latest or 1) if is_free(each.token)]
    times = [each for each in periods.periods_in(question, background.now) if is_free(each.token)]
    marks = [*(each.token for each in versions), *(each.token for each in times)]
    author = periods.author_in(question, background.authors)
    authors = [author] if author and is_free(author[0]) else list(periods.strangers_in(question))[:1]

    doubtful = [name.token for name in names if not name.is_certain][:_MOST_DOUBTFUL_NAMES]
    marked = _with(tokens, [*marks, *certain])
    readings = [_judged(question, way) for way in _ways(question, marked, doubtful, background.synonyms)]
    for token, _ in authors:
        if author or token._replace(symbol=CONTENT) in marked:
            as_author = _judged(question, condensed(_with(marked, [token])))
            readings = [as_author, *readings] if _PLANS[as_author.label]["intent"] == "changes" else readings
    best = max(readings, key=lambda reading: reading.conviction)

    fields = _PLANS[best.label] | {"mentions": _mentions(question, best)}
    if fields["intent"] == "changes":
        fields |= bounds.of_changes(versions, times)
        fields["author"] = next((name for token, name in authors if token in best.tokens), None)
    else:
        fields |= bounds.of_view(versions if latest else [], times, background.now)
    if fields["intent"] == "path" and best.label_share < _SURE_OF_DIRECTION:
        fields["direction"] = "both"
    if fields["intent"] in ("list", "changes"):
        said = name_key(question)
        fields["relation_type"] = next(
            (kind for kind in get_args(RelationType) if name_key(kind) in said), None
        )
    return Plan.model_validate(fields | {"read_by": "builtin"})


def _with(tokens: list[Token], spans: list[Token]) -> list[Token]:
    """Each span takes the place of its words. Of two that overlap, the first counts."""
    kept: list[Token] = []
    for token in (*spans, *tokens):
        if not any(overlap(token, other) for other in kept):
            kept.append(token)
    return sorted(kept, key=lambda token: token.start)


def _ways(
    question: str, tokens: list[Token], doubtful: list[Token], synonyms: Mapping[str, str]
) -> Iterator[list[Token]]:
    for count in range(3):
        for chosen in combinations(doubtful, count):
            yield condensed(_with(tokens, list(chosen)))
    # A name next to other content words may be only part of a description, as in "the Slack alert".
    beside = {
        token
        for pair in pairwise(tokens)
        if {each.symbol for each in pair} == {NAME, CONTENT}
        for token in pair
    }
    if beside:
        yield condensed([token._replace(symbol=CONTENT) if token in beside else token for token in tokens])
    guessed = [
        token._replace(symbol=synonyms.get(question[token.start : token.end].lower(), CONTENT))
        if token.symbol == CONTENT
        else token
        for token in tokens
    ]
    if guessed != tokens and all(token.symbol != CONTENT for token in guessed):
        yield condensed(guessed)


def _judged(question: str, tokens: list[Token]) -> _Reading:
    """A plain search has no conviction of its own: it is what is left when nothing else convinces."""
    model, symbols = trained(), tuple(token.symbol for token in tokens)
    chances = model.chances(symbols)
    best = _Reading(0, "search", 1, tokens, [])
    for intent in dict.fromkeys(plan["intent"] for plan in _PLANS.values()):
        labels = [label for label, plan in _PLANS.items() if plan["intent"] == intent]
        label, chance = max(labels, key=chances.__getitem__), sum(map(chances.__getitem__, labels))
        if intent == "search" or (slots := _slots(question, intent, tokens)) is None:
            continue
        left_over = [
            question[each.start : each.end] for each in tokens if each.symbol == CONTENT and each not in slots
        ]
        if len(" ".join(left_over).split()) > _MOST_WORDS_LEFT_OVER:
            continue
        conviction = chance * max(model.familiarity(each, symbols) for each in labels)
        is_named = NAME in symbols and all(slot.symbol == NAME for slot in slots)
        least = _LEAST_CONVICTION if is_named or CONTENT not in symbols else _LEAST_WITHOUT_NAMES
        if conviction >= max(least, best.conviction):
            best = _Reading(conviction, label, chances[label] / chance, tokens, slots)
    return best


def _slots(question: str, intent: str, tokens: list[Token]) -> list[Token] | None:
    """The words that say which nodes are meant. None if there are too many or too few."""
    names = [token for token in tokens if token.symbol == NAME]
    either = [token for token in tokens if token.symbol in (NAME, CONTENT)]
    if intent in _MENTIONS:
        return next((slots for slots in (names, either) if len(slots) == _MENTIONS[intent]), None)
    if intent == "containing":
        are_things = all(
            token.symbol == NAME or len(question[token.start : token.end].split()) <= _MOST_WORDS_IN_A_THING
            for token in either
        )
        return either if 0 < len(either) <= _MOST_DOUBTFUL_NAMES and are_things else None
    if intent == "list":
        return None if either else []
    return names if len(names) <= 1 else None


def _mentions(question: str, reading: _Reading) -> list[Mention]:
    mentions, previous_end = [], 0
    for slot in reading.slots:
        is_denied = any(
            token.symbol == "not" and previous_end <= token.start < slot.start for token in reading.tokens
        )
        absent = is_denied and reading.label == "containing"
        mentions.append(Mention(text=question[slot.start : slot.end], absent=absent))
        previous_end = slot.end
    return mentions[::-1] if reading.label == "reversed path" else mentions

"""A question may be read in several ways, as a word may be a name or not. Here each is classified."""

from collections.abc import Iterator
from itertools import combinations, groupby, pairwise
from typing import NamedTuple

from edgewise_core.values import JsonObject
from edgewise_graphrag.planning.intents import trained
from edgewise_graphrag.planning.lexicon import (
    AUTHOR,
    CONTENT,
    NAME,
    TIME,
    VERSION,
    Token,
    condensed,
    follows_an_article,
    respelt,
)
from edgewise_graphrag.planning.names import overlap

PLANS: dict[str, JsonObject] = {
    "downstream": {"intent": "neighbours"},
    "upstream": {"intent": "neighbours", "direction": "upstream"},
    "around": {"intent": "neighbours", "direction": "both"},
    "far downstream": {"intent": "neighbours", "depth": None},
    "far upstream": {"intent": "neighbours", "direction": "upstream", "depth": None},
    "path": {"intent": "path"},
    "reversed path": {"intent": "path"},
    "any path": {"intent": "path", "direction": "both"},
    **{name: {"intent": "changes", "actions": [name]} for name in ("added", "removed", "modified")},
    **{name: {"intent": name} for name in ("changes", "mismatches", "containing", "list", "search")},
}
_LABELS = {
    plan["intent"]: [label for label in PLANS if PLANS[label]["intent"] == plan["intent"]]
    for plan in PLANS.values()
}
_DOUBT = 0.1
_MENTIONS = {"neighbours": 1, "path": 2}
_LEAST_CONVICTION = 0.3
_LEAST_WITHOUT_NAMES = 0.6
_MOST_THINGS = 5
_MOST_WORDS_IN_A_THING = 3
_MOST_UNKNOWN_WORDS = 2
_CUES = {
    "changes": {"changed", "modified", "added", "removed", "connect", VERSION},
    "mismatches": {"mismatch", "fit", "type"},
}
"""A question is not about these unless one of its words says so."""
_IN_DESCRIPTIONS = frozenset(
    {NAME, CONTENT, "changed", "modified", "added", "removed", "wrong", "fails", "data", "end"}
)


class Reading(NamedTuple):
    conviction: float
    label: str
    label_share: float
    """Among the labels of its intent."""
    tokens: list[Token]
    slots: list[Token]


def with_spans(tokens: list[Token], spans: list[Token]) -> list[Token]:
    """Each span takes the place of its words. Of two that overlap, the first counts."""
    kept: list[Token] = []
    for token in (*spans, *tokens):
        if not any(overlap(token, other) for other in kept):
            kept.append(token)
    return sorted(kept, key=lambda token: token.start)


def ways_to_read(question: str, tokens: list[Token], doubtful: list[Token]) -> Iterator[list[Token]]:
    for count in range(3):
        for chosen in combinations(doubtful, count):
            yield condensed(with_spans(tokens, list(chosen)))
    if (described := _with_descriptions(question, tokens)) != tokens:
        yield condensed(described)
    unknown = [token for token in tokens if token.symbol == CONTENT]
    if len(unknown) <= _MOST_UNKNOWN_WORDS and any(token.symbol == NAME for token in tokens):
        slips = [respelt(question, token) for token in unknown if not follows_an_article(question, token)]
        yield condensed(with_spans(tokens, slips))


def _with_descriptions(question: str, tokens: list[Token]) -> list[Token]:
    """A name or a noun may be part of a description, as in "the Stripe refund" or "the price change"."""
    described: list[Token] = []
    for is_nominal, run in groupby(tokens, lambda token: token.symbol in _IN_DESCRIPTIONS):
        words = list(run)
        has_content = any(word.symbol == CONTENT for word in words)
        is_one = is_nominal and has_content and follows_an_article(question, words[0])
        described += [word._replace(symbol=CONTENT) for word in words] if is_one else words
    return described


def _is_a_thing(question: str, token: Token) -> bool:
    """Content words that are more than an unknown verb or adjective."""
    return " " in question[token.start : token.end] or follows_an_article(question, token)


def _unknown_verb(question: str, tokens: list[Token]) -> Token | None:
    """As in "workflows combining X with Y": a lone word between the workflows and the first thing."""
    words = [token for token in tokens if token.symbol != "that"]
    for subject, word, thing in zip(words, words[1:], words[2:], strict=False):
        is_between = subject.symbol in ("workflow", "goes") and thing.symbol in (NAME, CONTENT)
        if is_between and word.symbol == CONTENT and not _is_a_thing(question, word):
            return word
    return None


def judged(question: str, tokens: list[Token]) -> Reading:
    """A plain search has no conviction of its own: it is what is left when nothing else convinces."""
    model, symbols = trained(), tuple(token.symbol for token in tokens)
    chances = model.chances(symbols)
    best = Reading(0, "search", 1, tokens, [])
    possible = {
        intent: slots for intent in _LABELS if (slots := _slots(question, intent, tokens)) is not None
    }
    # What the question cannot be leaves its share to the rest, but for a doubt that it is any of them.
    whole = sum(chances[label] for intent in {*possible, "search"} for label in _LABELS[intent]) + _DOUBT
    for intent, slots in possible.items():
        labels = _LABELS[intent]
        label, chance = max(labels, key=chances.__getitem__), sum(map(chances.__getitem__, labels))
        conviction = chance / min(whole, 1) * max(model.familiarity(each, symbols) for each in labels)
        is_named = NAME in symbols and all(slot.symbol == NAME for slot in slots)
        least = _LEAST_CONVICTION if is_named or CONTENT not in symbols else _LEAST_WITHOUT_NAMES
        if conviction >= max(least, best.conviction):
            best = Reading(conviction, label, chances[label] / chance, tokens, slots)
    return best


def _is_cued(intent: str, tokens: list[Token]) -> bool:
    symbols = [token.symbol for token in tokens]
    said = set(symbols)
    if said & _CUES[intent]:
        return True
    if intent == "mismatches":  # "broken links" are, but not "what if it goes wrong"
        return {"wrong", "edge"} <= said
    # "What did Ada do" is about changes, but not "what is sent by billing".
    is_a_doer = ("do", AUTHOR) in pairwise(symbols) or ("has", AUTHOR) in pairwise(symbols)
    is_vague = bool(said & {"do", "end", "runs"}) and not said & {NAME, CONTENT}
    return is_a_doer or (AUTHOR in said and is_vague) or (TIME in said and CONTENT not in said)


def _slots(question: str, intent: str, tokens: list[Token]) -> list[Token] | None:
    """The words that say which nodes are meant. None if there are too many or too few."""
    names = [token for token in tokens if token.symbol == NAME]
    either = [token for token in tokens if token.symbol in (NAME, CONTENT)]
    others = [token for token in either if token.symbol == CONTENT]
    has_only_names = len(others) <= 1 and not any(_is_a_thing(question, token) for token in others)
    if intent in _MENTIONS:
        ways = (names, either) if has_only_names else (either,)
        return next((slots for slots in ways if len(slots) == _MENTIONS[intent]), None)
    if intent == "containing":
        either = [token for token in either if token != _unknown_verb(question, tokens)]
        are_things = all(
            token.symbol == NAME or len(question[token.start : token.end].split()) <= _MOST_WORDS_IN_A_THING
            for token in either
        )
        return either if 0 < len(either) <= _MOST_THINGS and are_things else None
    if intent in _CUES:
        unknown = " ".join(question[token.start : token.end] for token in others).split()
        fits = len(names) <= _MENTIONS["path"] and len(unknown) <= _MOST_UNKNOWN_WORDS
        return names if _is_cued(intent, tokens) and fits else None
    return [] if intent == "list" and not either else None

"""Reads questions about the neighbours of a node, and about the routes between two."""

import re
from itertools import combinations
from typing import NamedTuple

from edgewise.models.queries import Direction, Mention, Plan
from edgewise_graphrag.planning.background import Background
from edgewise_graphrag.planning.lexicon import ARTICLES, Word, walk_class, words_of
from edgewise_graphrag.planning.names import names_in, phrases
from edgewise_graphrag.planning.periods import steps_in

_NAME, _DESCRIPTION, _FILLER = "name", "description", "filler"
_PLAIN_VERBS = ("feed", "fed", "follow", "preced", "trigger", "reach", "flow")
"""These speak of edges even beside words that name no node."""
_MOST_DOUBTFUL = 6


class Walk(NamedTuple):
    plan: Plan
    is_named: bool
    """Every mention is a node's name."""


class _Part(NamedTuple):
    role: str
    text: str
    start: int
    end: int


def walk_in(question: str, background: Background) -> Walk | None:
    words, depth = words_of(question), None
    steps = steps_in(question)
    strange = {
        place for place, word in enumerate(words) if walk_class(word.text) is None and word.text != ","
    }
    if background.here:
        names = names_in(question, words, background.here.node_keys, strange)
    else:
        known = {
            key
            for key, terms in background.terms.items()
            if any(term.kind == "node" and term.attribute in ("name", "type") for term in terms)
        }
        names = sorted(
            (run for key, run in phrases(question, words) if key in known), key=lambda run: -len(run)
        )
    certain: list[range] = []
    for run in names:
        is_capitalised = (
            run.start > 0 and question[words[run[0]].start].isupper() and words[run[0]].text != "i"
        )
        if (strange.intersection(run) or is_capitalised) and not any(
            set(run) & set(other) for other in certain
        ):
            certain.append(run)
    # A name such as Output may just as well frame the question.
    doubtful = [run for run in names if not any(set(run) & set(other) for other in certain)][:_MOST_DOUBTFUL]
    for size in range(3):
        for more in combinations(doubtful, size):
            parts = _parts(question, words, [*certain, *more])
            if (
                steps
                and (
                    kept := [
                        part
                        for part in parts
                        if part.role == _NAME or not steps[0][0] <= part.start < steps[0][1]
                    ]
                )
                != parts
            ):
                parts, depth = kept, steps[1]
            if walk := _walk(_joined(question, parts), depth):
                return walk
    return None


def _parts(question: str, words: list[Word], names: list[range]) -> list[_Part]:
    parts, ends = [], {run.start: run for run in names}
    inside = {place for run in names for place in run}
    for place, word in enumerate(words):
        if run := ends.get(place):
            end = words[run[-1]].end
            parts.append(_Part(_NAME, question[word.start : end].strip("\"'“”`"), word.start, end))
        elif place not in inside:
            role = _FILLER if word.text == "," else walk_class(word.text) or _DESCRIPTION
            parts.append(_Part(role, word.text, word.start, word.end))
    return parts


def _joined(question: str, parts: list[_Part]) -> list[_Part]:
    """Unknown words make one description with whatever name they touch."""
    joined: list[_Part] = []
    for part in parts:
        roles = {part.role, joined[-1].role} if joined else set()
        if _DESCRIPTION in roles and roles <= {_NAME, _DESCRIPTION}:
            joined[-1] = _Part(
                _DESCRIPTION, question[joined[-1].start : part.end], joined[-1].start, part.end
            )
        else:
            joined.append(
                part._replace(text=question[part.start : part.end]) if part.role == _DESCRIPTION else part
            )
    return joined


def _walk(parts: list[_Part], depth: int | None) -> Walk | None:
    telling = [part for part in parts if part.role not in (_FILLER, "direct", "all")]
    places = [place for place, part in enumerate(telling) if part.role in (_NAME, _DESCRIPTION)]
    mentions = [Mention(text=telling[place].text) for place in places]
    is_named = all(telling[place].role == _NAME for place in places)
    roles, said = {part.role for part in parts}, {part.text.lower() for part in parts}
    if not is_named and not _is_plainly_a_walk(parts, len(places)):
        return None
    if len(places) == 1 and _is_an_object(parts):
        return None
    is_of_the_past = "was" in said and parts[-1].text == "before"  # as in "what was the limit before"
    if len(places) == 1 and not is_of_the_past and (direction := _direction(telling, places[0])):
        is_open = "direct" not in roles and ("all" in roles or "break" in said)
        plan = Plan(
            intent="neighbours",
            mentions=mentions,
            direction=direction,
            depth=depth or (None if is_open else 1),
        )
        return Walk(plan, is_named)
    if len(places) == 2 and "or" not in said and (direction := _way(telling, *places)):  # noqa: PLR2004
        mentions = mentions[::-1] if direction == "upstream" else mentions
        return Walk(
            Plan(intent="path", mentions=mentions, direction="both" if direction == "both" else "downstream"),
            is_named,
        )
    return None


def _is_an_object(parts: list[_Part]) -> bool:
    """In "what reads RSS feeds" the name has a verb already, so the word after it is a noun."""
    roles = " ".join(part.role for part in parts if part.text not in ARTICLES)
    return re.search(f"(gives|takes) ({_NAME}|{_DESCRIPTION}) (gives|takes)", roles) is not None


def _is_plainly_a_walk(parts: list[_Part], mentions: int) -> bool:
    roles, opening = {part.role for part in parts}, parts[0].text.lower() if parts else ""
    has_a_verb = any(part.role != _DESCRIPTION and part.text.startswith(_PLAIN_VERBS) for part in parts)
    described = {word for part in parts if part.role == _DESCRIPTION for word in part.text.lower().split()}
    if described & {"not", "no", "never", "without", "when", "why", "workflows", "many"} or any(
        "n't" in word for word in described
    ):
        return False
    if mentions == 1:
        return opening != "where" and (
            has_a_verb
            or (
                bool(roles & {"after", "before", "onward", "backward"} and roles & {_FILLER})
                and not {"then", "out", "off", "later"} & {part.text for part in parts}
            )
        )
    return "route" in roles or (opening == "how" and (has_a_verb or {"from", "to"} <= roles))


def _is_giving(parts: list[_Part]) -> tuple[int, bool] | None:
    """The place of the verb, and whether what stands before it is the source."""
    for place, part in enumerate(parts):
        if part.role in ("gives", "takes"):
            following = parts[place + 1].role if parts[place + 1 :] else ""
            is_passive = following == "by" or (
                following == "from" and part.role == "gives" and part.text.endswith("ed")
            )
            return place, (part.role == "gives") != is_passive
    return None


def _direction(parts: list[_Part], place: int) -> Direction | None:
    roles = [part.role for part in parts]
    before = [role for role in roles[:place] if role not in ("output", "input")]
    for role, direction, other in (("after", "downstream", "upstream"), ("before", "upstream", "downstream")):
        if role in roles:  # "what does X come after" asks the other way
            return direction if roles.index(role) < place else other  # type: ignore[return-value]
    if "onward" in roles or "backward" in roles:
        return "downstream" if "onward" in roles else "upstream"
    if "joined" in roles and not {"input", "output"} & set(roles):
        return "both"
    if before[-1:] == ["from"]:
        return "downstream"
    if verb := _is_giving(parts):
        return "downstream" if (place < verb[0]) == verb[1] else "upstream"
    if "output" in roles or "input" in roles:
        return "downstream" if "output" in roles else "upstream"
    if "to" in roles or "from" in roles:
        return (
            "downstream"
            if ("to" in roles) == (place < roles.index("to" if "to" in roles else "from"))
            else "upstream"
        )
    return None


def _way(parts: list[_Part], first: int, second: int) -> Direction | None:
    """Downstream if the first leads to the second."""
    roles = [part.role for part in parts]

    def marker(place: int) -> str:
        return next((role for role in reversed(roles[:place]) if role not in ("output", "input")), "")

    if marker(first) in ("from", "after") or marker(second) == "before":
        return "downstream"
    if marker(second) in ("from", "after") or marker(first) == "to":
        return "upstream"
    if "joined" in roles:
        return "both"
    if verb := _is_giving(parts):
        return "downstream" if verb[1] else "upstream"
    return "downstream" if marker(second) == "to" or "route" in roles else None

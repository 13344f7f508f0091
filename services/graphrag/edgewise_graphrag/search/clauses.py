"""Splits a question about an edge into what it says of the edge's start and of its end.

"Where is the signed contract archived?" names what arrives, then what is done with it.
"""

import re
from typing import NamedTuple

_PLACE = "(?:step|node|link|edge|connection|activity|place|part)s?"
_ASKING = re.compile(
    rf"\b(?:(?:what|which) {_PLACE}|(?:where|what|which|how|when) (?:does|do|is|are|will))\b", re.IGNORECASE
)
_ASKING_FOR_WORKFLOWS = re.compile(
    r"^(?:(?:which|what)(?: of (?:our|my|the))? (?:workflow|automation|flow)s?"
    r"|(?:(?:show|find|list|give|is|are|do|i|any)\b\S* (?:\S+ ){0,4}?|an? )?"
    r"(?:workflow|automation|flow)s? (?:that|which))\b",
    re.IGNORECASE,
)
"""Left in, these words would favour the workflows that are about workflows."""
_OPENING_CLAUSE = re.compile(r"(?:after|once|when|if)\b(.*?),(.*)", re.IGNORECASE | re.DOTALL)
_CLOSING_CLAUSE = re.compile(
    r"(.{3,}?)\b(?:only )?(?:after|once|when|if|while)\b(.*)", re.IGNORECASE | re.DOTALL
)
_VERB = re.compile(
    r"\w+ed|go|goes|becomes?|ends?|sent|put|made|told|written|kept|built|run|set|cut|split|thrown|taken|given"
    r"|shown|read|found|done|drawn|chosen|held|left|paid"
)
_CONDITIONAL = re.compile(r"(?<=.)\b(?:when|that|who)\b|\b(?:if|only|unless|whether)\b", re.IGNORECASE)
_NEVER_BEFORE_THE_VERB = frozenset({"the", "a", "an", "each", "that", "we"})
_GETS = frozenset({"get", "gets"})


class Clauses(NamedTuple):
    whole: str
    cause: str
    effect: str
    """Each is the whole, if the question cannot be split."""


def is_a_question(text: str) -> bool:
    """As opposed to a few words to look for."""
    return _ASKING.search(text) is not None


def states_a_condition(question: str) -> bool:
    return _CONDITIONAL.search(question) is not None


def clauses_of(question: str) -> Clauses:
    main, causes = _ASKING_FOR_WORKFLOWS.sub("", question).strip(" ?.\n"), []
    whole = " ".join(_ASKING.sub("", main).split()) or question
    if found := _OPENING_CLAUSE.match(main):
        causes, main = [found[1]], found[2]
    if found := _CLOSING_CLAUSE.match(main):
        causes, main = [*causes, found[2]], found[1]
    words = _ASKING.sub("", main).split()
    if words[:1] in (["we"], ["I"], ["you"]):
        subject, effect = [], words[1:]
    elif verbs := [
        place
        for place in range(1, len(words))
        if _VERB.fullmatch(words[place]) and words[place - 1].lower() not in _NEVER_BEFORE_THE_VERB
    ]:
        verb = next((place for place in verbs if _GETS.intersection(words[:place])), verbs[-1])
        subject, effect = [word for word in words[:verb] if word not in _GETS], words[verb:]
    else:
        subject = effect = words
    return Clauses(whole, " ".join([*causes, *subject]).strip() or whole, " ".join(effect) or whole)

"""Reads "what happens if" questions, and links what they suppose to a workflow's inputs."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple, cast

from edgewise.models.queries import Plan, Supposition
from edgewise.models.selections import Operator
from edgewise_core.values.numbers import JsonNumber, as_json_number
from edgewise_graphrag.planning.lexicon import FILLER, Word, forms_of, phrase_at, words_of
from edgewise_graphrag.words import WORD, in_words

_ASKING = re.compile(
    r"\b(?:what|which (?:branch|path|route|way|outcome|result))\b[\w' ]{0,30}?"
    r"\b(?:happens?|happen|taken?|outcome|result|get|do|(?<=way )does|(?<=way )would)\b"
    r"(?: (?:to|if|when|with|for)\b)?|\bwhat if\b|\bwhat about\b|\bsuppos(?:e|ing)\b"
    r"|\bwhere (?:does|do|would|will)\b(?=.*\d.*\b(?:go|end up)\b)",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+|\d{1,40}(?:\.\d{1,40})?")
_PLACE = re.compile(r"\s*(?:in|for) [^\d\"'=]+|[^\d\"'=]+ go\W*", re.IGNORECASE)
_BEING = re.compile(r"\b(?:is|are|was|were|equals?|has|if|when|with)\b", re.IGNORECASE)
_IDLE = {
    "if",
    "go",
    "end",
    "equals",
    "equal",
    "dollars",
    "euros",
    "pounds",
    "usd",
    "eur",
    "gbp",
    "years",
    "old",
    "worth",
    "then",
}
_DENIED: dict[str, Operator] = {"eq": "ne", "gt": "lte", "gte": "lt", "lt": "gte", "lte": "gt"}
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


class Input(NamedTuple):
    workflow_id: str
    workflow_name: str
    path: str
    is_number: bool = False
    decides: bool = False
    """A node with several outcomes reads it."""
    values: Sequence[str] = ()
    """Those that its schema allows, if it lists them."""


class Supposed(NamedTuple):
    words: list[str]
    """Those that say what it is about."""
    op: Operator
    value: bool | JsonNumber | str
    is_marked: bool = True
    """The value is a number, a truth or in quotes, and so cannot be just a word of a description."""
    place: Sequence[str] = ()
    """Words that can only be of the workflow's name."""


def supposed_in(question: str) -> list[Supposed]:
    if not (asking := _ASKING.search(question)):
        return []
    rest = f"{question[: asking.start()]} {question[asking.end() :]}"
    rest = re.sub(r"\bbetween (\S+) and (\S+)", r"at least \1 and at most \2", rest)
    found: list[Supposed] = []
    place: list[str] = []
    for clause in filter(
        str.strip, re.split(r"\b(?:and|but)\b(?! (?:over|up|above|under|below)\W*$)|,(?!\d{3})", rest)
    ):
        if not WORD.search(clause):
            continue
        if _PLACE.fullmatch(clause) and not _BEING.search(clause):  # as in "In Refunds, what if ..."
            place += (word.text for word in words_of(clause) if word.text not in {*_FUNCTION_WORDS, *_IDLE})
            continue
        if (each := _clause(clause)) is None:
            return []
        found.append(each._replace(words=each.words or (found[-1].words if found else [])))
    return [each._replace(place=place) for each in found]


def _clause(clause: str) -> Supposed | None:
    words, place, is_denied = words_of(clause), 0, False
    op: Operator = "eq"
    rest: list[Word] = []
    while place < len(words):
        length, (symbol, value) = phrase_at(words, place) or (1, ("", ""))
        # Before anything but a number, a word such as "minimum" is part of a name.
        is_before_a_number = any(word.text[0].isdigit() for word in words[place + length :][:1])
        if symbol == "or_so" or (symbol == "compare" and is_before_a_number):
            op = cast("Operator", value)
        elif symbol == "not" and place < len(words) - 1:
            is_denied = True
        elif (
            not (symbol == FILLER and words[place].text in _FUNCTION_WORDS) and words[place].text not in _IDLE
        ):
            length = 1
            rest.append(words[place])
        place += length
    numbers = [word for word in rest if _NUMBER.fullmatch(word.text) and not word.form]
    if len(numbers) == 1:
        sign = "-" if clause[: numbers[0].start].endswith((" -", "(-")) else ""
        number = as_json_number(Decimal(sign + numbers[0].text.replace(",", "")))
        about = [word.text for word in rest if word not in numbers]
        return Supposed(about, _DENIED[op] if is_denied else op, number)
    if numbers or is_denied or op != "eq" or len(rest) < 2:  # noqa: PLR2004
        return None
    *subject, last = rest
    typed = clause[last.start : last.end].strip("\"'“”`")
    return Supposed(
        [word.text for word in subject],
        "eq",
        _TRUTHS.get(last.text, typed),
        bool(last.form) or last.text in _TRUTHS,
    )


_FUNCTION_WORDS = frozenset(
    [
        "a",
        "an",
        "the",
        "is",
        "are",
        "was",
        "were",
        "of",
        "to",
        "for",
        "with",
        "in",
        "s",
        "it",
        "its",
        "their",
        "has",
        "have",
        "we",
        "i",
        "be",
        "at",
        "when",
        "someone",
        "my",
        "our",
    ]
)


def plan_of(supposed: list[Supposed], inputs: Sequence[Input]) -> Plan | None:
    """None unless exactly one workflow has an input for each supposition, and accounts for every word."""
    plans = []
    for workflow_id in dict.fromkeys(each.workflow_id for each in inputs):
        own = [each for each in inputs if each.workflow_id == workflow_id]
        linked = [found for each in supposed if (found := _linked(each, own))]
        if len(linked) == len(supposed) <= 10:  # noqa: PLR2004
            plans.append(Plan(intent="what_if", suppose=linked, workflow_id=workflow_id, read_by="builtin"))
    return plans[0] if len(plans) == 1 else None


def _stems(text: str) -> set[str]:
    return {form for word in WORD.findall(in_words(text).lower()) for form in forms_of(word)}


def _linked(supposed: Supposed, inputs: list[Input]) -> Supposition | None:
    def among(text: str) -> set[str]:
        return {word for word in supposed.words if _stems(word) & _stems(text)}

    name = _stems(f"{inputs[0].workflow_name} workflow")
    if any(_stems(word).isdisjoint(name) for word in supposed.place):
        return None
    is_number = not isinstance(supposed.value, bool | str)
    fitting = [each for each in inputs if each.is_number == is_number]
    best = max((len(among(each.path.removeprefix("input."))) for each in fitting), default=0)
    named = [each for each in fitting if len(among(each.path.removeprefix("input."))) == best]
    if not best:  # "an expense over 100" means the one number that the Expense workflow decides by
        named = [each for each in named if is_number and each.decides]
    if len(named) != 1 or set(supposed.words) - among(f"{named[0].path} {named[0].workflow_name} workflow"):
        return None
    value = supposed.value
    if isinstance(value, str):
        listed = [each for each in named[0].values if each.lower() == value.lower()]
        if not (listed or supposed.is_marked or value[0].isupper()):
            return None
        value = listed[0] if listed else value
    return Supposition(field=named[0].path[:255], op=supposed.op, value=value)

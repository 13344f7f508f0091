"""Finds the question in what was typed around it: greetings, reasons, and a sentence that it points back to.

An aside is left out only if it names nothing and limits nothing. If it names one thing, that is carried over.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from edgewise_graphrag.planning.lexicon import words
from edgewise_graphrag.planning.stream import Token
from edgewise_graphrag.planning.tagging import EVENTS

OPENERS = (
    r"wh\w+|how|is|are|do|does|did|has|have|was|were|any\w*|can|could|would|will|please|kindly|show|list|find"
    r"|give|count|compare|name|top|tell(?! me when)|identify|provide|enumerate|state|report|confirm|determine"
    r"|indicate|specify|display|(?:in|on|at|by|from|to|for|of) wh\w+"
)
_BREAK = re.compile(
    r"[.!?:;]+(?:\s+|$)|\s+[-–—]+\s+|—|,\s+|\s+(?=because\b)"  # noqa: RUF001
    rf"|\s+(?=(?:so|and) (?:i |we )?(?:need|want|would|was wondering)\b|so (?:{OPENERS})\b)",
    re.IGNORECASE,
)
_ASKS = re.compile(
    rf"(?:(?:so|and|but|also|now|ok|okay|then|just|well)\W+)*(?=(?:{OPENERS})\b)", re.IGNORECASE
)
_REPORTED = re.compile(
    r".*?\b(?:know|remember|recall|forg[eo]t|sure|wonder\w*"
    r"|curious|idea|ask\w*|(?:tell|remind|show|told) (?:me|us)|(?:find|figure|work) out"
    r"|(?:to|you|please|kindly|s|me) (?:see|check|understand|learn|hear|verify|establish)"
    r"|^confirm|^verify|^check)"
    r"(?: about)?,? (?:(?:if|whether) |(?=(?:wh\w+|how)\b))",
    re.IGNORECASE,
)
_SPEAKS = re.compile(
    r"(?:(?:so|and|but|ok|okay|well|since|as) )*"
    r"(?:i|we|my|our|some(?:one|body)|it|there|this|because|for (?:an?|the|my|our))\b",
    re.IGNORECASE,
)
_GREETS = re.compile(
    r"\b(?:hi|hello|hey|morning|afternoon|dear|thanks?|cheers|sorry|quick|question|curio\w+|btw|fyi|ok|okay"
    r"|right|alright|hmm+|um+|well|honestly|actually|anyway|by the way|check|one more|out of interest"
    r"|wondering|audit|you don.t mind|possible|if you can|by any chance|excuse|regards|asap|urgent)\b",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(
    r"\b(?:it|its|them|that(?= \w+\W*$|\W*$)|(?<!is )(?<!are )there(?=\W*$))\b(?!')", re.IGNORECASE
)
_LIMITING = re.compile(
    r"\b(?:only|just the|mean|except|ignor|exclud|leave out|skip|apart|interested|care|focus)", re.IGNORECASE
)
_NAMES = words("workflow node field thing author quoted tag")
_AMOUNTS = words("number quantity version")
_SHORT = 5


class _Part(NamedTuple):
    text: str
    tokens: list[Token]
    is_asked: bool
    ends_a_sentence: bool

    def of(self, *symbols: str) -> list[Token]:
        return [token for token in self.tokens if token.symbol in symbols]


def restatements(question: str, tokens: list[Token]) -> Iterator[str]:
    """The likeliest first."""
    parts = list(_parts(question, tokens))
    asked = [part for part in parts if part.is_asked and part.tokens] or parts[-1:]
    if not parts or (len(parts) == 1 and parts[0].text == question.rstrip(" .!?")):
        return
    kept, carried = list[str](), list[_Part]()
    for part in parts:
        if part in asked or not _is_an_aside(part, asked, is_last=parts.index(part) > parts.index(asked[0])):
            kept.append(part.text)
        elif part.of(*_NAMES) or (part.of("does") and not any(each.of(*_NAMES, "does") for each in asked)):
            carried.append(part)
    rest = ", ".join(kept)
    if not carried:
        yield f"{rest}?"
    elif len(carried) == 1:
        yield from (f"{each}?" for each in _with_the_name(rest, asked, carried[0], question))


def _parts(question: str, tokens: list[Token]) -> Iterator[_Part]:
    names = [token for token in tokens if token.symbol in (*_NAMES, "time", "version")]
    breaks = [
        found
        for found in _BREAK.finditer(f"{question}.")
        if found.end() > len(question) or not any(each.start < found.start() < each.end for each in names)
    ]
    start = 0
    for found in breaks:
        pieces = [(start, min(found.start(), len(question)), False)]
        if reported := _REPORTED.match(question[start : found.start()]):
            pieces = [(start, start + reported.end(), False), (start + reported.end(), pieces[0][1], True)]
        for first, last, is_reported in pieces:
            text, own = question[first:last], [each for each in tokens[:-1] if first <= each.start < last]
            opening = _ASKS.match(text)
            if reported and not is_reported:
                yield _Part(f"I {text}", own, is_asked=False, ends_a_sentence=True)
            elif text.strip():
                is_asked = is_reported or opening is not None
                yield _Part(text[opening.end() if opening else 0 :], own, is_asked, found[0][:1] in ".!:")
        start = found.end()


def _is_an_aside(part: _Part, asked: list[_Part], *, is_last: bool) -> bool:
    if not part.tokens:
        return True
    is_of_a_time = part.of("time") and any(each.of(*EVENTS) and not each.of("time") for each in asked)
    is_of_some = part.of("workflows") and part.of("unknown") and not part.of(*_NAMES)
    is_of_some = is_of_some and any(re.search(r"\b(?:ones|them|these|those)\b", each.text) for each in asked)
    if part.of(*_AMOUNTS) or _LIMITING.search(part.text) or is_of_a_time or is_of_some:
        return len(part.text.split()) <= 2 and bool(_GREETS.search(part.text))  # noqa: PLR2004
    if _GREETS.search(part.text) and len(part.text.split()) <= _SHORT and not part.of(*_NAMES):
        return True
    is_a_sentence = part.ends_a_sentence and len(part.text.split()) > 2 and not is_last  # noqa: PLR2004
    return bool(_SPEAKS.match(part.text) or is_a_sentence) and not (
        is_last and part.of(*_NAMES, "does", "not")
    )


def _with_the_name(rest: str, asked: list[_Part], aside: _Part, question: str) -> Iterator[str]:
    names = aside.of(*_NAMES) or aside.of("does")
    places = [token for token in names if token.symbol == "workflow"]
    own = {token.text for part in asked for token in part.of(*_NAMES)}
    if own >= {token.text for token in names}:
        yield rest
    if len(names) - len(places) > 1 or len(places) > 1:
        return
    first = next((token for token in names if token not in places), names[0])
    last = next((token for token in aside.of("attribute") if token.start == first.end + 1), first)
    name = question[first.start : last.end] + (f" in {places[0].text}" if names[1:] else "")
    if any(part.of("affected", "alter", "outage") for part in asked) and not own:
        yield f"If I change {name}, what is affected"
    elif _POINTS_BACK.search(rest):
        yield _POINTS_BACK.sub(lambda _: name, rest, count=1)
    elif first.symbol in ("workflow", "node") and not any(part.of("workflow", "workflows") for part in asked):
        yield f"{rest} in {name}"

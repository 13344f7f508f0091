"""Reads "what happens if" questions: finds each value, and the input that it is given to.

Other words may be passed over, as the walk lets every input that is not supposed take any value.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

from edgewise.models.queries import Plan, Supposition
from edgewise.models.selections import Operator
from edgewise_core.values.numbers import as_json_number
from edgewise_graphrag.planning.amounts import amounts_in
from edgewise_graphrag.planning.background import Background, Input
from edgewise_graphrag.planning.bounds import view_of
from edgewise_graphrag.planning.lexicon import ARTICLES, FILLER, forms_of, phrase_at, words, words_of
from edgewise_graphrag.planning.stream import Token
from edgewise_graphrag.words import WORD, in_words

SUPPOSING = re.compile(
    r"\b(?:if|when|suppos\w+|say|assum\w+|imagine|given|happens?|outcome|result|would|will|go|goes|ends? up"
    r"|gets?|branch|path|route|way|decides?|decision|how much)\b|\d.*\b(?:do (?:we|they|i)|kg)\b|=|->"
    r"|\b(?:give|return|yield)s? (?:for|with)\b",
    re.IGNORECASE,
)
_PLAINLY = re.compile(r"\b(?:happens?|what if|suppos\w+)\b", re.IGNORECASE)
_OF_OTHER_QUESTIONS = words("change changes alter how_many most top ranked affected after before")
_MOST_SUPPOSED = 10
_DENIED: dict[Operator, Operator] = {"eq": "ne", "gt": "lte", "gte": "lt", "lt": "gte", "lte": "gt"}
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_UNITS = {
    "$ € £ dollar euro pound usd eur gbp buck quid": "amount cost price total fee sum value salary income",
    "kg kilo kilogram": "weight mass",
    "year old": "age",
    "item unit piece": "quantity count",
}
"""What each unit may measure."""
_SCALING = words(
    "% percent cent pence gram g lb lbs ounce ton tonne mile km second minute hour day week month year"
    " per each half double twice times more less extra off minus plus unless except or"
)
"""Beside a number, these make it another than the input's."""


class _Piece(NamedTuple):
    role: str
    """`number`, `compare`, `or_so`, `not`, `joint`, `filler` or `word`."""
    text: str
    value: Any = None


def supposed_in(question: str, tokens: list[Token], background: Background) -> tuple[Plan, list[str]] | None:
    """The plan, or else the values that no input takes. None if it is another kind of question."""
    named = [token for token in tokens if token.symbol == "workflow"]
    ids = {each.id for token in named for each in token.value} or {background.here and background.here.id}
    views = [token for token in tokens if token.symbol in ("version", "time")]
    if not (named or background.here or SUPPOSING.search(question)) or _asks_otherwise(question, tokens):
        return None
    steps = [
        token for token in tokens if token.symbol == "node" and token.follows("does") and " " in token.text
    ]
    pieces = list(_pieces(question, [*named, *views, *steps]))
    inputs = defaultdict[str, list[Input]](list)
    for each in background.inputs:
        inputs[each.workflow_id] += [each] if ids == {None} or each.workflow_id in ids else []
    tried = [_Linker(pieces, own, is_named=ids != {None}) for own in inputs.values() if own]
    linked = sorted((each for each in tried if each.link()), key=lambda each: -each.evidence)
    view = view_of(views[0].value, background.now) if len(views) == 1 else None if views else {}
    view = {} if view and view.get("until", background.now) > background.now else view  # "today"
    is_asked = SUPPOSING.search(question) or (linked and linked[0].evidence)
    if (
        linked
        and is_asked
        and view is not None
        and all(linked[0].evidence > each.evidence for each in linked[1:])
    ):
        is_live = any(token.symbol in ("live", "published") for token in tokens) and not view
        place = {"workflow_id": linked[0].inputs[0].workflow_id, "live": is_live, **view}
        return Plan(intent="what_if", suppose=linked[0].found, read_by="builtin").model_copy(update=place), []
    numbers = [piece.text for piece in pieces if piece.role == "number"]
    is_of_steps = any(token.symbol in ("nodes", "node") for token in tokens)
    is_meant = numbers and _PLAINLY.search(question) and not is_of_steps
    return (Plan(read_by="builtin"), numbers) if is_meant else None


def _asks_otherwise(question: str, tokens: list[Token]) -> bool:
    """As "how many runs had a cost over 100" and "what if I raise the limit to 100" do."""
    is_unreal = re.search(
        r"\b(?:if|would|will|suppos\w+|happens?|is taken|gets taken)\b", question, re.IGNORECASE
    )
    return any(
        token.symbol in _OF_OTHER_QUESTIONS[: -2 if is_unreal or "->" in token.text else None]
        or (token.symbol in ("workflows", "nodes", "runs") and token.text.endswith("s") and not is_unreal)
        or (token.symbol == "ran" and not is_unreal)
        for token in tokens
    )


def _pieces(question: str, settled: list[Token]) -> Iterator[_Piece]:
    question = re.sub(r"\bbetween(?= \S+ and \S)", "from   ", question)
    said, amounts, place = words_of(question), list(amounts_in(question)), 0
    while place < len(said):
        word = said[place]
        length, (symbol, value) = phrase_at(said, place) or (1, ("", ""))
        following = said[place + length].start if said[place + length :] else -1
        if any(token.start <= word.start < token.end for token in settled):
            length = 1
            yield _Piece("joint", "")
        elif amount := next(
            (each for each in amounts if each.start < word.end and word.start < each.end), None
        ):
            length = sum(each.start < amount.end for each in said[place:])
            yield from (
                _Piece("word", sign) for sign in "$€£" if sign in question[amount.start - 1 : amount.end + 1]
            )
            yield _Piece("number", question[amount.start : amount.end], as_json_number(amount.value))
            yield from [_Piece("word", "%")] if question[amount.end :].startswith("%") else ()
        # Before anything but a number, a word such as "minimum" is part of a name.
        elif symbol == "or_so" or (symbol == "compare" and any(each.start == following for each in amounts)):
            yield _Piece(symbol, word.text, value)
        else:
            length = 1
            is_idle = (symbol == FILLER and not value) or word.text in ("=", "equal", "equals", "worth")
            role = (
                "not" if symbol == "not" else "joint" if symbol in ("and", "but") or word.text == "," else ""
            )
            yield _Piece(role or (FILLER if is_idle else "word"), word.text, question[word.start : word.end])
        place += length


def _stems(text: str) -> set[str]:
    return {form for word in WORD.findall(in_words(text).lower()) or [text] for form in forms_of(word)}


@dataclass(slots=True)
class _Linker:
    """Gives the values of a question to the inputs of one workflow."""

    pieces: list[_Piece]
    inputs: Sequence[Input]
    is_named: bool
    found: list[Supposition] = field(default_factory=list)
    used: set[int] = field(default_factory=set)
    evidence: int = 0
    """How many words name this workflow or its inputs."""

    def link(self) -> bool:
        """Whether every number and negation has found its input."""
        for place, piece in enumerate(self.pieces):
            if piece.role == "number" and not self._number(place):
                return False
        for place in range(len(self.pieces)):
            if place not in self.used:
                self._word(place)
        left = [piece for place, piece in enumerate(self.pieces) if place not in self.used]
        self.evidence += sum(map(self._is_of_the_name, left))
        is_of_another = not self.is_named and any(
            piece.role == "word" and str(piece.value).istitle() and not self._is_of_the_name(piece)
            for piece in left[1:]
        )
        exact = [each.field for each in self.found if each.op == "eq"]
        return (
            0 < len(self.found) <= _MOST_SUPPOSED
            and len(exact) == len(set(exact))
            and bool(self.evidence or self.is_named)
            and not is_of_another
            and not any(piece.role == "not" or piece.text in ("or", "unless") for piece in left[:-1])
        )

    def _is_of_the_name(self, piece: _Piece) -> bool:
        return piece.role == "word" and bool(_stems(piece.text) & _stems(self.inputs[0].workflow_name))

    def _mention(self, place: int, step: int) -> tuple[Input, range] | None:
        """The input that the words from there on, or back, name best."""
        runs = {}
        for each in self.inputs:
            name, end = _stems(each.path.removeprefix("input.")), place
            while (
                0 <= end < len(self.pieces) and end not in self.used and name & _stems(self.pieces[end].text)
            ):
                end += step
            if any(len(self.pieces[one].text) > 2 or len(name) == 1 for one in range(place, end, step)):  # noqa: PLR2004
                runs[each.path] = (abs(end - place), -each.path.count("_")), each, range(place, end, step)
        best = sorted(runs.values(), key=lambda run: run[0], reverse=True)
        return best[0][1:] if best and all(best[0][0] > other[0] for other in best[1:]) else None

    def _is(self, place: int, *roles: str) -> bool:
        return 0 <= place < len(self.pieces) and place not in self.used and self.pieces[place].role in roles

    def _number(self, place: int) -> bool:
        start, end = place - 1, place + 1
        while self._is(start, "compare", "not", FILLER) and not self._mention(start, -1):
            start -= 1
        start -= self._is(start, "word") and self.pieces[start].text in "$€£"
        while self._is(start, "compare", "not", FILLER) and not self._mention(start, -1):
            start -= 1
        is_in = self._is(end, FILLER) and self.pieces[end].text == "in"  # as in "5 in stock"
        before, after = self._mention(start, -1), self._mention(end + is_in, 1)
        is_of_the_next = after and before and after[0] != before[0] and self._has_its_own(after[1].stop)
        mention = before if is_of_the_next or not (after and after[0].is_number) else after
        target = mention[0] if mention else self._implied(start, place)
        self.used.update(mention[1] if mention else ())
        self.evidence += bool(mention)
        while self._is(end, "word", "or_so") or end in self.used:
            end += 1
        around = [
            self.pieces[each] for each in range(start + 1, min(end, place + 4)) if each not in self.used
        ]
        following = [piece.text for piece in self.pieces[place + 1 : place + 3]]
        if not (target and target.is_number):
            return False
        own = _stems(target.path) | (
            {"year"} if "old" in following or "age" in _stems(target.path) else set()
        )
        if any(piece.role == "word" and _stems(piece.text) & set(_SCALING) - own for piece in around):
            return False
        op = cast(
            "Operator", next((each.value for each in around if each.role in ("compare", "or_so")), "eq")
        )
        if self.pieces[place - 1].text == "from" and following[:1] in (["and"], ["to"]):
            op = "gte"
        elif not mention and self.found and self.found[-1].op == "gte" and op == "eq":
            op = "lte"
        op = _DENIED[op] if any(piece.role == "not" for piece in around) else op
        self.used.update(range(start + 1, place + 1))
        self.found.append(Supposition(field=target.path[:255], op=op, value=self.pieces[place].value))
        return True

    def _has_its_own(self, place: int) -> bool:
        """Whether a number follows, as the second does in "debt 50 income 100"."""
        while self._is(place, "compare", FILLER):
            place += 1
        return self._is(place, "number")

    def _implied(self, start: int, place: int) -> Input | None:
        """That of the number before, the one that a unit measures, or the one that decides."""
        last = start - (start >= 0 and self.pieces[start].text in ("and", "but"))
        if self.found and last in self.used:
            return next(each for each in self.inputs if each.path[:255] == self.found[-1].field)
        numbers = [each for each in self.inputs if each.is_number]
        beside = {form for piece in self.pieces[max(place - 1, 0) : place + 2] for form in _stems(piece.text)}
        measured = {
            word for units, names in _UNITS.items() if beside & set(words(units)) for word in words(names)
        }
        fitting = [each for each in numbers if measured & _stems(each.path)]
        is_bare = all(
            not self._is(each, "word")
            or self._is_of_the_name(self.pieces[each])
            or self.pieces[each].text in ("if", "go")
            for each in (start, place + 1)
        )
        self.evidence += len(fitting) == 1 and (
            self.is_named or is_bare or bool(beside & {"old", "year", "kg"})
        )
        fitting = fitting or [each for each in numbers if each.decides and is_bare]
        return fitting[0] if len(fitting) == 1 else None

    def _word(self, place: int) -> None:
        """A value that an input is known to take, a truth, or the word after "<input> is"."""
        rest = [piece.text for piece in self.pieces[place:]]
        listed = [
            (each, value, len(said))
            for each in self.inputs
            for value in each.values
            if (said := [word.text for word in words_of(value)])
            and (said == rest[: len(said)] or value.lower() == rest[0])
        ]
        if len({each.path for each, *_ in listed}) == 1 and self.pieces[place].role == "word":
            target, value, length = max(listed, key=lambda each: each[2])
            self._suppose(target, value, range(place, place + length))
        elif (mention := self._mention(place, 1)) and not mention[0].is_number:
            target, end = mention[0], mention[1].stop
            while self._is(end, FILLER):
                end += 1
            given = self.pieces[end] if self._is(end, "word", "not") else None
            if target.is_truth:
                self._truth(target, place, end)
            elif given and given.role == "word" and target.decides and not _is_listed(given, target):
                typed = str(given.value)
                if (
                    not typed.islower()
                    or target.values
                    or any(piece.text in ("is", "=") for piece in self.pieces[place:end])
                ):
                    self._suppose(target, typed.strip("\"'“”`"), range(place, end + 1))
            if (
                target.values
                and place not in self.used
                and self._is(place - 1, "word")
                and self.pieces[place - 2].text in ARTICLES
            ):
                self._suppose(
                    target, self.pieces[place - 1].value, range(place - 1, mention[1].stop)
                )  # "the gold plan"

    def _truth(self, target: Input, start: int, end: int) -> None:
        if self._is(end, "word", "not") and self.pieces[end].text in _TRUTHS:
            self._suppose(target, _TRUTHS[self.pieces[end].text], range(start, end + 1))
            return
        while self._is(start - 1, FILLER):
            start -= 1
        is_denied = self._is(start - 1, "not")
        if is_denied or any(
            piece.text in ("is", "are", "a", "an", "has", "have", "with") for piece in self.pieces[start:end]
        ):
            self._suppose(target, not is_denied, range(start - is_denied, end))

    def _suppose(self, target: Input, value: bool | str, places: range) -> None:  # noqa: FBT001
        self.found.append(Supposition(field=target.path[:255], value=value))
        self.used.update(places)
        self.evidence += 1


def _is_listed(piece: _Piece, target: Input) -> bool:
    return any(
        value.lower().split()[:1] == [piece.text] or value.lower() == piece.text for value in target.values
    )

"""Turns the words of a question into tokens. A word that nothing explains becomes one of `unknown`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

from edgewise.models.selections import AllMet, Attribute, Criterion, Is, any_of, is_
from edgewise_graphrag.planning.amounts import amounts_in
from edgewise_graphrag.planning.background import Background, Term
from edgewise_graphrag.planning.lexicon import ARTICLES, CALLING, FILLER, known_words, phrase_at, words_of
from edgewise_graphrag.planning.names import loose_phrases, names_in, phrases
from edgewise_graphrag.planning.periods import NUMBERS, periods_in, versions_in
from edgewise_graphrag.planning.quantities import with_limits, with_quantities
from edgewise_graphrag.planning.stream import Token
from edgewise_graphrag.words import name_key

EVENTS = ("change", "changes", "alter", "ran", "runs", "published")
_SETTINGS: tuple[Attribute, ...] = ("service", "model", "type", "secret")
SIGNS = {"send_email": "mail", "send_sms": "sms"}
"""Where no type of node does this, a request does that has the sign in its name or host."""
_TELLING: tuple[Attribute, ...] = ("name", "host")
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_MODEL = re.compile(
    r"\b(?:gpt|claude|gemini|llama|qwen|mistral|deepseek)(?:[ -]?\d|-(?!based|powered)\w)[\w.-]*\b",
    re.IGNORECASE,
)
_SMALLER = re.compile("mini|nano|lite")
_AS_A_FIELD = re.compile(r" as (?:an? |their |its )?(?:in|out)put", re.IGNORECASE)
_SECRET = re.compile(r"\b[A-Z][A-Z\d]*(?:_[A-Z\d]+)+\b")
_NUMBER = re.compile(r"[\d,]{1,15}(?:\.\d{1,9})?")
_PERCENT = re.compile(r" ?(?:%|per ?cent\b)", re.IGNORECASE)
_OF_A_FIELD = ("fields", "inputs", "outputs")
_OF_LINEAGE = ("goes", "origin", "before", "depends", "affected", "read", "send", *_OF_A_FIELD)
_LONGEST_VALUE = 255
_MOST_WORDS_OF_A_NOTE = 5


def tokens_of(question: str, background: Background) -> list[Token]:
    """The last is always `end`, which has the fillers that close the question."""
    tagger = _Tagger(question, background)
    tokens, lead = list[Token](), set[str]()
    for token in [*_spelt_out(tagger.tokens()), Token("end", len(question), len(question))]:
        text = token.text or question[token.start : token.end]
        if token.symbol == FILLER:
            lead.update([*text.lower().split(), *filter(None, [token.value])])
        elif token.symbol == "unknown" and tokens and tokens[-1].symbol == "unknown" and not lead:
            start = tokens[-1].start
            tokens[-1] = replace(tokens[-1], end=token.end, text=question[start : token.end])
        else:
            tokens.append(replace(token, text=text, lead=frozenset(lead)))
            lead = set()
    return list(_with_lists(list(with_limits(list(with_quantities(tokens))))))


def _spelt_out(tokens: list[Token]) -> Iterator[Token]:
    """One token may stand for several, as "unchanged" does for "not changed"."""
    for token in tokens:
        if token.symbol == "duration":
            yield replace(token, symbol="number")
            yield replace(token, symbol="figure", value="mean_seconds", text="seconds")
        elif token.symbol == "percentage":
            yield replace(token, symbol="number")
            yield replace(token, symbol="share", value="", text="%")
        elif token.symbol == "means":
            plain = _Tagger(token.value, Background(datetime.min.replace(tzinfo=UTC))).tokens()
            for each in plain:
                yield replace(each, start=token.start, end=token.end, text=token.value[each.start : each.end])
        else:
            yield token


class _Tagger:
    def __init__(self, question: str, background: Background) -> None:
        self.question, self.background = question, background
        self.words = words_of(question)
        self.runs = list(phrases(question, self.words))
        self.found: dict[range, Token] = {}

    def tokens(self) -> list[Token]:
        self._tag_words()
        self._tag_amounts()
        self._tag_times()
        self._tag_authors()
        self._tag_names()
        for run, token in self.found.items():
            if token.symbol == "does" and token.value in self.background.lacking:
                signs = (Is(attribute=name, contains=SIGNS[token.value]) for name in _TELLING)
                request = AllMet(all=[is_("does", "call_http"), any_of(*signs)])
                self.found[run] = replace(token, symbol="thing", value=("type", request))
        return [self.found[run] for run in sorted(self.found, key=lambda run: run.start)]

    def _put(self, run: range, symbol: str, value: object = "") -> None:
        """In the place of whatever had any of its words."""
        for other in [each for each in self.found if each.start < run.stop and run.start < each.stop]:
            del self.found[other]
            for place in set(other) - set(run):
                self._tag_word(place, alone=True)
        self.found[run] = Token(symbol, self.words[run[0]].start, self.words[run[-1]].end, value)

    def _within(self, start: int, end: int) -> range:
        places = [place for place, word in enumerate(self.words) if word.start < end and start < word.end]
        return range(places[0], places[-1] + 1) if places else range(0)

    def _symbols(self, run: range) -> set[str]:
        return {
            token.symbol
            for each, token in self.found.items()
            if each.start < run.stop and run.start < each.stop
        }

    def _typed(self, run: range) -> str:
        return self.question[self.words[run[0]].start : self.words[run[-1]].end]

    def _is_capitalised(self, run: range) -> bool:
        return run.start > 0 and self._typed(run)[0].isupper() and not self.question.isupper()

    def _is_before(self, run: range, *symbols: str) -> bool:
        found = phrase_at(self.words, run.stop)
        return found is not None and found[1][0] in symbols

    def _tag_words(self) -> None:
        place = 0
        while place < len(self.words):
            place += self._tag_word(place)
        for found in _MODEL.finditer(self.question):
            run = self._within(*found.span())
            if not any(each.start == run.start and each.stop > run.stop for each in self.found):
                self._put(run, "thing", ("model", self._model(found[0])))
        for found in _SECRET.finditer(self.question):
            if {"unknown", "attribute", "figure"} & self._symbols(run := self._within(*found.span())):
                self._put(run, "thing", ("secret", is_("secret", found[0][:_LONGEST_VALUE])))

    def _model(self, typed: str) -> Criterion:
        """So that gpt-4 is gpt-4-turbo too, and neither gpt-4o nor gpt-4.1, nor gpt-4-mini."""
        terms = (term for term in self.background.terms.get(name_key(typed), ()) if term.attribute == "model")
        names = [term.value for term in terms if not re.search(rf"{re.escape(typed[-3:])}\.\d", term.value)]
        if any(name.lower().endswith(typed.lower()) for name in names):
            names = [name for name in names if not _SMALLER.search(name.lower().partition(typed.lower())[2])]
        return is_("model", *names) if names else Is(attribute="model", contains=typed[:_LONGEST_VALUE])

    def _tag_word(self, place: int, *, alone: bool = False) -> int:
        """Returns how many words were taken."""
        length, meaning = self._by_its_form(place) or self._by_the_lexicon(place, alone=alone)
        things = [
            (run, thing) for key, run in self.runs if run.start == place and (thing := self._thing(key))
        ]
        for run, thing in things if not alone else ():
            is_marked = self._is_capitalised(run) or self._is_before(run, "nodes")
            is_open = meaning[0] in ("unknown", "quoted") or (is_marked and self._yields(meaning[0], run))
            is_by_chance = self.words[run[-1]].text == "s" or (thing[0] == "secret" and self._is_spaced(run))
            if not is_by_chance and (len(run) > length or (len(run) == length and is_open)):
                length, meaning = len(run), ("thing", thing)
        start, end = self.words[place].start, self.words[place + length - 1].end
        self.found[range(place, place + length)] = Token(meaning[0], start, end, meaning[1])
        return length

    def _is_spaced(self, run: range) -> bool:
        """The words "GitHub API" do not name the credential githubApi, unless "credential" follows."""
        is_its_name = self.words[run[-1]].text in ("token", "key", "secret", "password")
        return " " in self._typed(run) and not (is_its_name or self._is_before(run, "attribute"))

    def _by_its_form(self, place: int) -> tuple[int, tuple[str, object]] | None:
        word, one = self.words[place], range(place, place + 1)
        if word.form == "host":
            return 1, ("thing", ("host", Is(attribute="host", contains=word.text[:_LONGEST_VALUE])))
        if word.form == "quoted":
            return 1, ("quoted", self._typed(one)[1:-1])
        if self._typed(one) in _METHODS:
            return 1, ("method", self._typed(one))
        is_a_noun = self._is_capitalised(one) or self._is_before(one, "nodes")
        if word.text == "ifs" or (
            word.text == "if" and (is_a_noun or self.words[place - 1].text in ARTICLES)
        ):
            return 1, ("thing", ("type", is_("type", "if", "condition")))
        if _NUMBER.fullmatch(word.text):
            return 1, ("number", float(word.text.replace(",", ""))) if word.text != "," else ("comma", "")
        return None

    def _by_the_lexicon(self, place: int, *, alone: bool) -> tuple[int, tuple[str, object]]:
        found = phrase_at(self.words[: place + 1] if alone else self.words, place)
        if found and found[1][0] == "or_so" and self._is_before(range(place, place + 1), "compare"):
            return 1, ("or", "")  # as in "or more than"
        if place and (self.words[place - 1].text, self.words[place].text) == ("the", "one"):
            return 1, (FILLER, "")
        if self.words[place].text in NUMBERS and not (found and found[0] > 1):
            return 1, ("number", NUMBERS[self.words[place].text])
        return found or (1, ("unknown", ""))

    def _yields(self, symbol: str, run: range) -> bool:
        """Whether a word of the grammar is taken for the type of that name, as in "a Set node"."""
        return (
            symbol
            not in ("thing", "method", "number", "does", "start", "workflows", "nodes", "attribute", "scheme")
            and self._typed(run) != "I"
        )

    def _thing(self, key: str) -> tuple[str, Criterion] | None:
        """The facet of a node that a phrase names, and the condition."""
        terms = [term for term in self.background.terms.get(key, ()) if term.kind == "node"]
        by_attribute = {
            name: sorted({term.value for term in terms if term.attribute == name}) for name in _SETTINGS
        }
        names = [name for name in _SETTINGS if by_attribute[name]]
        if not names:
            return None
        names = names[:2] if names[:2] == ["service", "model"] else names[:1]
        return names[0], any_of(*(is_(name, *by_attribute[name][:5000]) for name in names))

    def _tag_amounts(self) -> None:
        for start, end, value, seconds in amounts_in(self.question):
            if percent := _PERCENT.match(self.question, end):
                self._put(self._within(start, percent.end()), "percentage", float(value / 100))
                continue
            run = self._within(start, seconds[1] if seconds else end)
            if (seconds or run[1:] or self._symbols(run) == {"unknown"}) and not {
                "thing",
                "quoted",
            } & self._symbols(run):
                self._put(run, "duration" if seconds else "number", float(seconds[0] if seconds else value))

    def _tag_times(self) -> None:
        here = self.background.here
        for period in periods_in(self.question.replace("been up to", "been doing"), self.background.now):
            self._put(self._within(*period.span), "time", period)
        for versions in versions_in(self.question, here.latest_version if here else 2**30):
            run = self._within(*versions.span)
            if "thing" not in self._symbols(run):
                self._put(run, "version", versions)

    def _tag_authors(self) -> None:
        is_of_events = not self._symbols(range(len(self.words))).isdisjoint((*EVENTS, "means", "versions"))
        spellings = {
            name_key(spelling): author
            for author in sorted(self.background.authors)
            for spelling in (author.partition(" ")[0], author.partition("@")[0], author)
        }
        for key, run in self.runs:
            before = self.words[run.start - 1].text if run.start else ""
            after = self.words[run.stop].text if run.stop < len(self.words) else ""
            acts = before in ("by", "did", "has", "had") or after == "s" or self._is_before(run, *EVENTS)
            is_a_person = (self._typed(run).istitle() or before == "did") and self._symbols(run) == {
                "unknown"
            }
            is_a_person |= is_of_events and (acts or "not" in self._symbols(range(run.start - 1, run.start)))
            if (
                is_a_person
                and key in spellings
                and (before not in ("was", "is", "the") or self._is_capitalised(run))
            ):
                self._put(run, "author", spellings[key])
            elif (
                is_of_events
                and key in ("i", "me", "my")
                and before not in ("show", "tell", "give")
                and acts
                and "if" not in self._symbols(range(run.start))
            ):
                self._put(run, "author", self.background.asker or key)

    def _tag_names(self) -> None:
        """A name counts if it explains a word that nothing else does, or if it is marked as one."""
        taken = {"workflow", "node", "field", "author"}
        candidates: list[tuple[range, str, object]] = [
            (run, "workflow", self.background.workflows[key])
            for key, run in self.runs
            if key in self.background.workflows
        ]
        candidates += [
            (run, "field", names)
            for key, run in (*self.runs, *loose_phrases(self.question, self.words))
            if (names := self._names(key, "field"))
        ]
        if here := self.background.here:
            strange = {
                place for run, token in self.found.items() if token.symbol == "unknown" for place in run
            }
            candidates += [
                (run, "node", None) for run in names_in(self.question, self.words, here.node_keys, strange)
            ]
        else:
            candidates += [
                (run, "node", names) for key, run in self.runs if (names := self._names(key, "node"))
            ]
        for run, symbol, value in sorted(candidates, key=lambda each: -len(each[0])):
            if taken.isdisjoint(self._symbols(run)) and self._is_a_name(run, symbol):
                self._put(run, symbol, value)
        for key, run in self.runs:
            tags = [term.value for term in self.background.terms.get(key, ()) if term.attribute == "tag"]
            if (
                tags
                and self._symbols(run) == {"unknown"}
                and "workflows" in self._symbols(range(len(self.words)))
            ):
                self._put(run, "tag", tags)

    def _names(self, key: str, kind: str) -> list[str]:
        terms: list[Term] = list(self.background.terms.get(key, ()))
        return sorted({term.value for term in terms if (term.kind, term.attribute) == (kind, "name")})

    def _is_a_name(self, run: range, symbol: str) -> bool:
        covered, everywhere = self._symbols(run), self._symbols(range(len(self.words)))
        before = self._symbols(range(max(run.start - 1, 0), run.start))
        is_strange = not covered.isdisjoint(("unknown", "quoted"))
        if symbol == "field":
            is_marked = self._is_before(run, *_OF_A_FIELD) or not before.isdisjoint(_OF_A_FIELD)
            is_marked |= bool(_AS_A_FIELD.match(self.question, self.words[run[-1]].end))
            is_marked |= (
                len(run) > 1
                and everywhere.isdisjoint(EVENTS)
                and self.words[run.start - 1].text in ("the", "s")
            )
            is_plain = covered <= {"does", "attribute", FILLER} and self.words[run.start - 1].text == "the"
            is_of_one = self.background.here is not None or "workflow" in everywhere
            verbs = ("goes", "origin", *(("depends", "before", "affected") if is_of_one else ()))
            if is_marked or (is_plain and not everywhere.isdisjoint(verbs)):
                return self.words[run[0]].text not in ARTICLES
            return (
                is_strange
                and everywhere.isdisjoint(("change", "changes"))
                and not self._is_before(run, "nodes", "workflows")
            )
        if symbol == "workflow":
            if self._is_before(run, "nodes") and not self._typed(range(run.stop, run.stop + 1)).endswith("s"):
                return False
            is_marked = (
                self._typed(run)[0].isupper() or self._is_before(run, "workflows") or "named" in before
            )
            is_marked |= len(self.words) <= _MOST_WORDS_OF_A_NOTE or self.words[run.start - 1].text in CALLING
            is_introduced = run.start > 0 and self.words[run.start - 1].text in (
                "in",
                "of",
                "for",
                "does",
                "did",
            )
            is_its_own = len(run) > 1 and self._is_capitalised(run) and len(covered) > 1
            is_its_own &= is_introduced or "thing" not in covered
            is_strange |= (
                self._typed(run).lower() not in known_words()
                and covered.isdisjoint(("thing", "does"))
                and self._is_before(run, "workflows")
            )  # "the shipping flow" is not one that was shipped
            is_marked |= is_introduced or "quoted" in covered
            return is_its_own or (is_strange and (is_marked or len(run) > 1 or "-" in self._typed(run)))
        is_marked = (
            self._is_capitalised(run)
            or (len(run) > 1 and self._typed(run)[0].isupper() and len(self.words) > len(run))
            or self._is_before(run, "nodes")
            or (len(run) > 1 and self.words[run.start - 1].text == "the")
            or "quoted" in covered
            or "named" in before
        )
        is_strange |= (
            covered <= {"attribute", "setting", "figure"}
            and self._is_before(run, "nodes")
            and "model" not in self._typed(run).lower()
        )
        is_certain = is_marked or self.background.here is not None or not everywhere.isdisjoint(EVENTS)
        is_of_a_change = (
            len(run) > 1
            and self._is_capitalised(run)
            and bool(everywhere & {"change", "changes", "alter"} or self.background.here)
        )
        return (is_strange and is_certain) or (
            is_of_a_change and covered.isdisjoint(EVENTS) and covered != {"thing"}
        )


def _with_lists(tokens: list[Token]) -> Iterator[Token]:
    """The commas of "A, B or C" mean "or"."""
    for place, token in enumerate(tokens):
        if token.symbol == "comma":
            rest = (
                each.symbol
                for each in tokens[place:]
                if each.symbol not in ("comma", "thing", "does", "unknown", "nodes")
            )
            is_listed = place > 0 and tokens[place - 1].symbol in ("thing", "does", "unknown", "nodes")
            if tokens[place + 1].symbol in ("or", "and", "but"):
                continue
            if is_listed and next(rest) == "or":
                yield replace(token, symbol="or")
                continue
        yield token

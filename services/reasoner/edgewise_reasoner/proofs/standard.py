"""What DMN adds to formulas, as terms: null for an error, declared types, and kinds that outlast JSON."""

from collections.abc import Callable
from itertools import count
from typing import TYPE_CHECKING

from edgewise_core.language import tree as t
from edgewise_core.language.feel.parser import SUBJECT
from edgewise_core.language.operators.modelling import DATE, DURATION, INSTANT, MONTHS
from edgewise_core.language.operators.standard import BUILT_IN_KINDS
from edgewise_core.values import JsonObject, canonical
from edgewise_reasoner.proofs import values as v
from edgewise_reasoner.proofs.reasons import doubts_in
from edgewise_reasoner.proofs.terms import Terms
from edgewise_reasoner.proofs.theory import Theory
from edgewise_reasoner.proofs.values import BROKEN, FALSE, TRUE, Term, choose, every, is_a, no, some

if TYPE_CHECKING:
    from edgewise_reasoner.proofs.translating import Translator

RESTORED, CONFORMED = "dmn:restored", "dmn:conformed"

_SCALARS = frozenset({"null", "boolean", "number", "string"})
_ANYTHING = v.PRESENT | {v.RICH}
_DEEPEST_TYPE = 6
_fresh = count()


def or_null(terms: Terms, value: Term) -> Term:
    is_absent = v.is_absent(value)
    return (
        value
        if is_absent.eq(FALSE)
        else choose(is_absent, terms.literal(None), _only(terms, value, v.PRESENT))
    )


def _only(terms: Terms, value: Term, kinds: frozenset[str]) -> Term:
    """The same wherever it is of one of these kinds, as a term that shows that it is of no other."""

    def of_one(given: Term) -> Term:
        possible = v.kinds_of(given) - {v.RICH}
        if possible <= kinds or possible.isdisjoint(kinds):
            return given if possible <= kinds else terms.literal(None)
        if len(own := possible & kinds) == 1 and own.isdisjoint({"null", "list", "context"}):
            return v.rebuilt(given, *own)
        alias = terms.unknown("narrowed", [given], own | (v.kinds_of(given) & {v.RICH}))
        terms.facts.append(some([no(is_a(given, *sorted(own))), alias == given]))
        terms.aliases[alias.get_id()] = alias, given
        return alias

    return terms.per_branch(f"only {sorted(kinds)}", [v.narrowed(value, kinds)], of_one)


def shown(theory: Theory, value: Term, as_json: Callable[[Term], Term]) -> Term:
    """A lenient formula's result as JSON, from which `restored` gets it back."""
    terms = theory.terms

    def of_one(given: Term) -> Term:
        if v.kinds_of(given) - {v.RICH} <= _SCALARS:
            return as_json(given)
        if (parts := terms.parts_of(given)) is not None:
            return _like(terms, given, [terms.per_branch("shown", [each], of_one) for each in parts.values()])
        is_compound = not v.kinds_of(given).isdisjoint({"list", "context"})
        text = terms.unknown("shown", [given], {"string", *["list", "context"] * is_compound})
        terms.doubt(text, "a DMN result that is no number, text or boolean")
        if not (is_iso := is_a(given, DATE, DURATION, MONTHS)).eq(FALSE):
            terms.facts.append(some([no(is_iso), text == theory.times.text_of(given)]))
        return choose(is_a(given, *sorted(_SCALARS)), as_json(_only(terms, given, _SCALARS)), text)

    def again(given: Term) -> Term:
        """Only its numbers have been JSON."""
        if v.kinds_of(given) - {v.RICH} <= _SCALARS:
            return as_json(given)
        if (parts := terms.parts_of(given)) is not None:
            return _like(
                terms, given, [terms.per_branch("seen again", [each], again) for each in parts.values()]
            )
        return choose(is_a(given, "number"), as_json(_only(terms, given, frozenset({"number"}))), given)

    found = terms.per_branch("shown", [value], of_one)
    theory.restorations[found.get_id()] = found, terms.per_branch("seen again", [value], again)
    return found


def _like(terms: Terms, whole: Term, parts: list[Term]) -> Term:
    if is_a(whole, "list").eq(TRUE):
        return terms.array(parts)
    return terms.record(dict(zip(map(str, terms.parts_of(whole) or ()), parts, strict=True)))


def restored(theory: Theory, value: Term) -> Term:
    """What a DMN element sees of one of its inputs."""
    terms = theory.terms
    if value.get_id() not in theory.restorations:
        if v.branches(value):
            found = v.across(value, lambda side: restored(theory, side))
        elif v.kinds_of(value).isdisjoint({"string", "list", "context"}) or not doubts_in(value, terms):
            found = value
        else:  # it may hold another element's result, and its JSON does not tell
            found = terms.unknown(f"restored {next(_fresh)}", [], _ANYTHING)
            terms.doubt(found, "a value that may come from a DMN decision")
        theory.restorations[value.get_id()] = value, found
    return theory.restorations[value.get_id()][1]


class Conforming:
    """One use of the entry `dmn:conformed`, which this mirrors. A value that does not conform is broken."""

    def __init__(self, translator: "Translator", tree: t.Apply) -> None:
        _, tests = tree.arguments
        assert isinstance(tests, t.ObjectOf)  # noqa: S101 - that is how it is lowered
        self._tests = {text: test.body for text, test in tests.fields if isinstance(test, t.Lambda)}
        self._translator, self._terms, self._settings = translator, translator.theory.terms, tree.settings
        self._types, self._is_input = tree.settings["types"], tree.settings["is_input"]

    def conformed(self, value: Term) -> Term:
        terms, item = self._terms, {"type": self._settings["wanted"]}
        if not self._excludes_lists(item):
            return self._opaque(value, {"as a whole": item})
        found = self._fitted(value, item, 0)
        if (is_list := is_a(value, "list")).eq(FALSE):
            return found
        only = self._fitted(_only(terms, terms.part(value, 0), v.PRESENT), item, 0)
        terms.guess(no(is_list))
        return choose(is_list, choose(terms.size(value) == 1, only, BROKEN), found)

    def _excludes_lists(self, item: JsonObject) -> bool:
        if item.get("is_collection") or item.get("fields"):
            return not item.get("is_collection")
        if (name := item.get("type")) in self._types:
            return self._excludes_lists(self._types[name])
        return "list" not in BUILT_IN_KINDS.get(str(name), {"list"})

    def _opaque(self, value: Term, item: JsonObject) -> Term:
        names = self._translator.names
        read = (part for test in self._tests.values() for part in t.parts_in(test))
        seen = [
            self._translator.read(part.path) if isinstance(part, t.Read) else names[part.name]
            for part in read
            if isinstance(part, t.Read) or (isinstance(part, t.Name) and part.name in names)
        ]
        detail = canonical([item, dict(self._settings)])
        return self._terms.never_computed("a DMN type", [value, *seen], _ANYTHING | {"broken"}, detail)

    def _fitted(self, value: Term, item: JsonObject, depth: int) -> Term:
        if item.get("is_collection") or depth == _DEEPEST_TYPE:
            found = self._opaque(value, item)
        else:
            found = self._of_its_type(value, item, depth)
            if allowed := item.get("allowed"):
                given = _only(self._terms, found, v.PRESENT)
                passes = self._translator.seeing({SUBJECT: given}).value(self._tests[allowed])
                found = choose(v.is_true(passes), found, BROKEN)
        return choose(is_a(value, "null"), self._terms.literal(None), found)

    def _of_its_type(self, value: Term, item: JsonObject, depth: int) -> Term:
        terms, name = self._terms, item.get("type")
        if item.get("fields"):
            return self._with_fields(value, item, depth)
        if name in self._types:
            return self._fitted(value, self._types[name], depth + 1)
        if not (kinds := BUILT_IN_KINDS.get(str(name))):
            return value
        terms.preferences.append(is_a(value, *sorted(kinds & v.JSON) or ["string", *v.TEMPORAL]))
        found = choose(
            is_a(value, *sorted(kinds & v.PRESENT)), _only(terms, value, kinds & v.PRESENT), BROKEN
        )
        if kinds <= v.JSON:
            return found
        if self._is_input and kinds <= {*v.TEMPORAL, "time"}:
            found = choose(is_a(value, "string"), self._translator.theory.times.parsed(value, *kinds), found)
            found = choose(is_a(value, "list", "context"), BROKEN, found)
        may_fit = is_a(value, "other", *[DATE] * (INSTANT in kinds))
        is_modelled = may_fit.eq(FALSE) or kinds <= {DATE, DURATION, MONTHS}
        return found if is_modelled else choose(may_fit, self._opaque(value, {"type": name}), found)

    def _with_fields(self, value: Term, item: JsonObject, depth: int) -> Term:
        terms = self._terms
        if (is_context := is_a(value, "context")).eq(FALSE):
            return BROKEN
        whole = v.narrowed(value, frozenset({"context"}))
        given = {name: terms.part(whole, name) for name in item["fields"]}
        fitted = {
            name: self._fitted(or_null(terms, given[name]), each, depth + 1)
            for name, each in item["fields"].items()
        }
        lacks = () if self._is_input else given.values()
        fits = every([is_context, no(some(map(v.is_absent, (*lacks, *fitted.values()))))])
        fields = {name: _only(terms, each, v.PRESENT) for name, each in fitted.items()}
        terms.preferences.append(is_context)
        if (parts := terms.parts_of(whole)) is not None:
            return choose(
                fits, terms.record({str(key): part for key, part in parts.items()} | fields), BROKEN
            )
        return choose(
            fits, terms.extended(f"conformed {list(fields)}", whole, fields, list(fields.values())), BROKEN
        )

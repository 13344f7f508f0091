"""What nodes of the same description were connected to before, in public workflows and in the tenant's."""

from functools import cached_property

import numpy as np

from edgewise_reasoner.ranking.arrays import Array, Features, floats, shares
from edgewise_reasoner.ranking.memory import PAIRINGS, ROLES, Memory, keys_of, slot_keys
from edgewise_reasoner.ranking.sketch import DEGREES, Sketch

_USUAL_HABITS = floats([0.2, 0.2, 1, 1, 0.5, 0.2, 0.65, 0.12, 0.03])
_USUAL_DEGREES = floats([0.15, 0.7, 0.1, 0.05])
_TRUST_IN_THE_GENERAL = 2
"""For how many workflows a more general description counts, beside a more particular one."""


class Precedent:
    def __init__(self, sketch: Sketch, public: Memory, own: Memory | None) -> None:
        self.sketch, self._public, self._own = sketch, public, own

    def counts(self, table: str, keys: Array) -> Array:
        """With the columns on the first axis."""
        return np.moveaxis(self._public.tables[table].at(keys), -1, 0) + self._own_counts(table, keys)

    @cached_property
    def own_records(self) -> dict[str, Array]:
        """By view, the counts for each pair in the tenant's workflows alone."""
        records = {}
        for view in ("type", "label"):
            terms = self.sketch.terms[view]
            codes = terms.codes[terms.marks.argmax(1)]
            records[view] = self._own_counts(f"{view} {view}", keys_of(codes[:, None], codes))
        return records

    def features(self) -> Features:
        pairs: dict[str, Array] = {}
        for first, second in PAIRINGS:
            pairs |= self._pairing(first, second)
        for view, (met, joined, by_chance, *_) in self.own_records.items():
            pairs |= {
                f"own {view}s met": met,
                f"own rate {view}": np.where(met > 0, (joined + 0.05) / (met + 0.5), np.nan),
                f"own lift {view}": _lift(joined, by_chance),
            }
        nodes = self._habits()
        pairs["deeper"] = nodes["text depth"][None] - nodes["text depth"][:, None]
        return Features(pairs, nodes)

    def slot_habits(self) -> Array:
        """For each slot, the chance of each number of edges into it."""
        habits = _USUAL_DEGREES
        for counts in self.counts("slots", slot_keys(self.sketch)).transpose(1, 2, 0):
            habits = _narrowed(habits, counts)
        return habits

    def _own_counts(self, table: str, keys: Array) -> Array:
        if self._own is None:
            return np.zeros((self._public.tables[table].counts.shape[1], *keys.shape), np.float32)
        return np.moveaxis(self._own.tables[table].at(keys), -1, 0)

    def _pairing(self, first: str, second: str) -> dict[str, Array]:
        rows, columns = self.sketch.terms[first], self.sketch.terms[second]
        name = f"{first} {second}"
        met, joined, by_chance, routes, *more = self.counts(name, keys_of(rows.codes[:, None], columns.codes))
        # A word that many of the nodes have says little about one of them.
        left, right = (shares(terms.marks / np.sqrt(terms.marks.sum(0))) for terms in (rows, columns))

        def mean(values: Array) -> Array:
            return floats(left @ values @ right.T)

        lift = _lift(joined, by_chance)
        found = {f"lift {name}": mean(lift), f"rate {name}": mean((joined + 0.05) / (met + 1))}
        if "words" in name:
            found[f"best lift {name}"] = np.log(mean(np.exp(3 * lift))) / 3
        if first == second:
            found[f"{first}s met"] = mean(np.log1p(met))
            found[f"order {first}"] = mean((routes + 0.5) / (routes + routes.T + 1))
        if first == second and first in ("type", "words"):
            found[f"route {first}"] = mean((routes + 0.3) / (met + 1))
            found[f"skip {first}"] = mean(_lift(more[0], by_chance))
            found[f"sibling {first}"] = mean((more[1] + 0.05) / (met + 1))
        return found

    def _habits(self) -> dict[str, Array]:
        terms, size = self.sketch.terms, len(self.sketch)
        counts = {view: self.counts(view, own.codes.astype(np.uint32)).T for view, own in terms.items()}
        # Each word has the same say, however common it is.
        counts["words"] /= np.maximum(counts["words"][:, :1] / _TRUST_IN_THE_GENERAL, 1)
        by_node = {view: terms[view].marks @ counts[view] for view in terms}
        by_words = _narrowed(_USUAL_HABITS, by_node["words"])
        by_type = _narrowed(_narrowed(by_words, by_node["ports"]), by_node["type"])
        by_text = _narrowed(_narrowed(by_type, by_node["operation"]), by_node["label"])
        habits = {"type seen": by_node["type"][:, 0], "label seen": by_node["label"][:, 0]}
        for name, means in (("words", by_words), ("type", by_type), ("text", by_text)):
            habits |= {f"{name} {role}": column for role, column in zip(ROLES, means.T, strict=False)}
        habits |= {f"children {count}": np.log(by_text[:, len(ROLES) + count]) for count in range(DEGREES)}
        habits["spare edges"] = np.full(size, (habits["text children"] - habits["text parents"]).mean())
        habits["leaves"] = np.full(size, habits["text leaf"].sum())
        return habits


def _narrowed(general: Array, counts: Array) -> Array:
    return floats((counts[:, 1:] + _TRUST_IN_THE_GENERAL * general) / (counts[:, :1] + _TRUST_IN_THE_GENERAL))


def _lift(seen: Array, by_chance: Array) -> Array:
    return floats(np.log((seen + 0.5) / (by_chance + 0.5)))

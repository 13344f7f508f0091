"""Merges decision tables by rule, column and cell."""

from functools import partial

from edgewise_core.changes.aligning import best_pairs, likeness
from edgewise_core.changes.fields import CELLS, is_table, without
from edgewise_core.changes.merging.rule_keys import Traits, distinct, origins, twins
from edgewise_core.changes.merging.values import Merger, Place, Three, same
from edgewise_core.language.tables.index import exclude_each_other
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.paths import MISSING, pointer

_BLANK = {"inputs": "-", "outputs": "null"}


class TableMerger(Merger):
    def value(self, three: Three, at: Place) -> Json:
        if not (any(tables := list(map(is_table, three))) and three.is_contested):
            return super().value(three, at)
        return self._table(three, at) if all(tables) else self.settle(three, at)

    def _table(self, three: Three, at: Place) -> JsonObject:
        base = _Keyed(three.base, None)
        tables = Three(base, _Keyed(three.ours, base), _Keyed(three.theirs, base))
        _key_rules(*tables)
        merged = self.fields(three.map(lambda table: without(table, *CELLS, "rules")), at)
        columns = {kind: self._columns(tables, kind, (*at, kind)) for kind in CELLS}
        by_id = tables.map(lambda table: table.rules_under(columns, base))
        rules = self.keyed(by_id, (*at, "rules"), self._rule, is_ordered=True)
        if merged.get("hit_policy") == "first":
            rules = self.in_turn(by_id, rules, (*at, "rules"), _can_both_match)
        self._settle_splits(by_id, rules, (*at, "rules"))
        self._fill_new_outputs(tables, columns["outputs"], rules, at)
        merged |= {kind: list(columns[kind].values()) for kind in CELLS}
        ids = _merged_ids(tables.map(lambda table: table.ids), rules)
        merged["rules"] = [
            rule
            | {"id": ids[rule_key]}
            | {key: [rule[key][name] for name in columns[kind]] for kind, key in CELLS.items()}
            for rule_key, rule in rules.items()
        ]
        return {key: merged[key] for key in three.ours | merged if key in merged}

    def _columns(self, tables: Three, kind: str, at: Place) -> JsonObject:
        def column(three: Three, at: Place) -> Json:
            if not three.is_removed:
                return self._part(three, at)
            keeper = tables.theirs if three.ours is MISSING else tables.ours
            before, after = (table.cells(kind, at[-1]) for table in (tables.base, keeper))
            if after.items() <= before.items() and not three.is_contested:
                return MISSING
            shown = three.map(lambda each: each | {"cells": after})._replace(
                base=three.base | {"cells": before}
            )
            is_open, side = pointer(at) not in self.unused, self.side(shown, at)
            return three.kept if is_open else getattr(three, side)  # so that its cells' conflicts show too

        return self.keyed(tables.map(lambda table: table.columns[kind]), at, column)

    def _part(self, three: Three, at: Place) -> Json:
        if not three.is_contested:
            return three.changed
        return self.whole(three, at) if MISSING in three else self.fields(three, at)

    def _rule(self, three: Three, at: Place) -> Json:
        if MISSING in three or not three.is_contested:
            return self._part(three, at)

        def field(values: Three, at: Place) -> Json:
            return self.fields(values, at) if at[-1] in CELLS.values() else self.value(values, at)

        return self.keyed(three, at, field)

    def _settle_splits(self, three: Three, rules: JsonObject, at: Place) -> None:
        """One side cut a rule in two, and the other changed its result, perhaps for both halves."""
        for splitter, other in ((three.ours, three.theirs), (three.theirs, three.ours)):
            cut = [
                (rule, other[key]["then"])
                for key, rule in three.base.items()
                if key in splitter and key in other
                if splitter[key]["when"] != rule["when"] and other[key]["then"] != rule["then"]
            ]
            for key in (key for key in splitter if cut and key not in three.base and key not in other):
                half = splitter[key]
                for whole, changed in cut:
                    if half["then"] == whole["then"] and _can_both_match(half, whole):
                        results = (
                            (half["then"], changed) if splitter is three.ours else (changed, half["then"])
                        )
                        side = self.side(
                            shown := Three(whole["then"], *results),
                            (*at, key, "then"),
                            "One side split this rule from another, whose results the other side changed.",
                        )
                        rules[key]["then"] = dict(getattr(shown, side))
                        break

    def _fill_new_outputs(self, tables: Three, outputs: JsonObject, rules: JsonObject, at: Place) -> None:
        """Nobody has said what one side's new rule gives in the other side's new column."""
        for adder, other in ((tables.ours, tables.theirs), (tables.theirs, tables.ours)):
            new = outputs.keys() - other.columns["outputs"].keys()
            for name in sorted(name for name in new if adder.cells("outputs", name)):
                for rule_id in (each for each in rules if each not in adder.rules):
                    rules[rule_id]["then"][name] = self.settle(
                        Three(MISSING, _BLANK["outputs"], _BLANK["outputs"]),
                        (*at, "rules", rule_id, "then", name),
                        "One side has this rule, and the other this column. Give the cell a value.",
                    )


def _can_both_match(one: Json, other: Json) -> bool:
    return not any(exclude_each_other(test, other["when"][name]) for name, test in one["when"].items())


class _Keyed:
    """A table with its rules, columns and cells by the ids and names that they have in the base."""

    def __init__(self, table: JsonObject, base: "_Keyed | None") -> None:
        self.columns: dict[str, JsonObject] = {}
        self.rules: dict[str, JsonObject] = {rule["id"]: dict(rule) for rule in table["rules"]}
        self.ids = {rule_id: rule_id for rule_id in self.rules}
        """By key, those that the rules have in this table."""
        for kind, key in CELLS.items():
            former = _former_names(base, table, kind) if base else {}
            names = [former.get(column["name"], column["name"]) for column in table[kind]]
            self.columns[kind] = dict(zip(names, table[kind], strict=True))
            for rule in self.rules.values():
                rule[key] = dict(zip(names, rule[key], strict=True))

    def rekey(self, keys: dict[str, str]) -> None:
        self.ids = {key: rule_id for rule_id, key in keys.items()}
        self.rules = {keys[rule_id]: rule | {"id": keys[rule_id]} for rule_id, rule in self.rules.items()}

    def traits(self, within: "_Keyed") -> dict[str, Traits]:
        """By the cells that say something, in the columns that `within` has too."""

        def said(rule: JsonObject, kind: str) -> frozenset[tuple[str, str]]:
            cells = rule[CELLS[kind]].items()
            return frozenset(
                each for each in cells if each[0] in within.columns[kind] and each[1] != _BLANK[kind]
            )

        return {
            key: Traits(key, said(rule, "inputs"), said(rule, "outputs")) for key, rule in self.rules.items()
        }

    def cells(self, kind: str, name: str) -> dict[str, str]:
        """Those that say something, by rule."""
        cells = ((rule_id, rule[CELLS[kind]][name]) for rule_id, rule in self.rules.items())
        return {rule_id: cell for rule_id, cell in cells if cell != _BLANK[kind]}

    def rules_under(self, columns: dict[str, JsonObject], base: "_Keyed") -> JsonObject:
        """A cell of a column that this table lacks is as in the base, or else blank."""

        def filled(rule: JsonObject, kind: str) -> JsonObject:
            known = base.rules.get(rule["id"], {}).get(CELLS[kind], {}) | rule[CELLS[kind]]
            return {name: known.get(name, _BLANK[kind]) for name in columns[kind]}

        return {
            rule_id: rule | {key: filled(rule, kind) for kind, key in CELLS.items()}
            for rule_id, rule in self.rules.items()
        }


def _key_rules(base: _Keyed, ours: _Keyed, theirs: _Keyed) -> None:
    """Gives a rule the same key in all three, and different rules different keys."""
    our_keys, their_keys = (origins(base.traits(side), side.traits(base)) for side in (ours, theirs))
    our_new, their_new = (
        {rule_id: rule for rule_id, rule in side.traits(side).items() if rule_id not in known}
        for side, known in ((ours, our_keys), (theirs, their_keys))
    )
    our_keys |= distinct({rule_id: rule_id for rule_id in our_new}, base.rules)
    their_keys |= {rule_id: our_keys[twin] for rule_id, twin in twins(our_new, their_new).items()}
    their_keys |= distinct({rule_id: rule_id for rule_id in their_new}, {*base.rules, *our_keys.values()})
    ours.rekey(our_keys)
    theirs.rekey(their_keys)


def _merged_ids(ids: Three, rules: JsonObject) -> dict[str, str]:
    """Where two rules would have one id, ours keeps it."""
    wanted = {key: three.kept if MISSING in (three := ids.at(key)) else three.changed for key in rules}
    return distinct(dict(sorted(wanted.items(), key=lambda each: ids.ours.get(each[0]) != each[1])))


def _former_names(base: _Keyed, table: JsonObject, kind: str) -> dict[str, str]:
    """An input column is known by its formula, and an output column by its cells."""
    places = {column["name"]: at for at, column in enumerate(table[kind])}
    gone = [name for name in base.columns[kind] if name not in places]
    come = [name for name in places if name not in base.columns[kind]]
    score = partial(_likeness, base, table, kind)
    pairs = best_pairs(gone, come, lambda old, new: score(old, places[new]))
    return {new: old for old, new in pairs}


def _likeness(base: _Keyed, table: JsonObject, kind: str, old: str, at: int) -> float:
    if kind == "inputs":
        return same(base.columns[kind][old]["formula"], table[kind][at]["formula"])
    kept = [rule for rule in table["rules"] if rule["id"] in base.rules]
    return likeness(
        {(rule["id"], base.rules[rule["id"]]["then"][old]) for rule in kept},
        {(rule["id"], rule["then"][at]) for rule in kept},
    )

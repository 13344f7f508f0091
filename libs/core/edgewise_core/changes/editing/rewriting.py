"""Rewrites the paths in a node or an expression, given as JSON. It works on invalid drafts too."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from edgewise_core.language import tree as t
from edgewise_core.language.feel.parser import ROOTS, SUBJECT
from edgewise_core.language.feel.rewriting import with_literals_renamed, with_paths_rewritten
from edgewise_core.language.templates import Placeholder, parse_template, write_template
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.paths import NotationError, Path

Rewrite: TypeAlias = Callable[[Path], Path]

_PRIOR_OUTCOME = Path.of("context", "prior_outcome")


def replacing(prefix: Path, new_last: str) -> Rewrite:
    """Changes the last part of `prefix`, in each path that starts with it."""
    depth = len(prefix.parts)

    def rewrite(path: Path) -> Path:
        if path.root != prefix.root or path.parts[:depth] != prefix.parts:
            return path
        return Path(path.root, (*path.parts[: depth - 1], new_last, *path.parts[depth:]))

    return rewrite


def rewrite_node(node: JsonObject, rewrite: Rewrite) -> JsonObject:
    changed = dict(node)
    if "inputs" in node:
        changed["inputs"] = rewrite_each(node["inputs"], rewrite)
    if "writes" in node:
        changed["writes"] = {
            _path(to, rewrite): source for to, source in rewrite_each(node["writes"], rewrite).items()
        }
    if "config" in node and "ports" not in node:  # an external node's settings are another tool's
        changed["config"] = _anywhere(node["config"], rewrite)
    return changed


def rewrite_each(expressions: JsonObject, rewrite: Rewrite) -> JsonObject:
    return {name: _anywhere(expression, rewrite) for name, expression in expressions.items()}


def _anywhere(value: Json, rewrite: Rewrite) -> Json:  # noqa: PLR0911 - one for each form
    """Finds expressions by their shape. Literals, which may have that shape too, are left alone."""
    match value:
        case {"value": _} if len(value) == 1:
            return value
        case {"path": str(text)}:
            return value | {"path": _path(text, rewrite)}
        case {"formula": str(source)}:
            return value | {"formula": with_paths_rewritten(source, rewrite)}
        case {"template": str(source)}:
            return value | {"template": _template(source, rewrite)}
        case {"inputs": list(), "outputs": list(), "rules": list()}:
            return _with_cells_changed(value, partial(_cell, rewrite=rewrite))
        case {"object": dict(fields)} if len(value) == 1:
            return {"object": rewrite_each(fields, rewrite)}
        case dict():
            return rewrite_each(value, rewrite)
    return [_anywhere(item, rewrite) for item in value] if isinstance(value, list) else value


def _with_cells_changed(table: JsonObject, change: Callable[..., str]) -> JsonObject:
    """`change` is given a text, the formula of the input column that it stands in, and `is_test`."""
    formulas = {at: each.get("formula") for at, each in enumerate(table["inputs"]) if isinstance(each, dict)}

    def changed(part: Json, tested: Json) -> Json:
        if not isinstance(part, dict):
            return part
        new = dict(part)
        for key in ("formula", "default", "allowed"):
            if isinstance(text := part.get(key), str):
                new[key] = change(text, tested, is_test=key == "allowed")
        for key in ("when", "then"):
            if isinstance(cells := part.get(key), list):
                new[key] = [
                    change(cell, formulas.get(at), is_test=key == "when") if isinstance(cell, str) else cell
                    for at, cell in enumerate(cells)
                ]
        return new

    return table | {
        key: [
            changed(part, formulas.get(at) if key == "inputs" else None) for at, part in enumerate(table[key])
        ]
        for key in ("inputs", "outputs", "rules")
    }


def _cell(source: str, _tested: Json, *, is_test: bool, rewrite: Rewrite) -> str:
    may_read = any(root in source for root in ROOTS)
    return with_paths_rewritten(source, rewrite, is_test=is_test) if may_read else source


def _path(text: str, rewrite: Rewrite) -> str:
    with suppress(NotationError):
        path = Path.parse(text)
        if (new := rewrite(path)) != path:
            return str(new)
    return text


def _template(source: str, rewrite: Rewrite) -> str:
    with suppress(NotationError):
        pieces = parse_template(source)
        new = [
            replace(piece, path=rewrite(piece.path)) if isinstance(piece, Placeholder) else piece
            for piece in pieces
        ]
        if new != pieces:
            return write_template(new)
    return source


def rewrite_prior_outcome(value: Json, old: str, new: str) -> Json:  # noqa: PLR0911 - one for each form
    """In each comparison of `context.prior_outcome` with a literal."""
    match value:
        case {"left": {"path": str(text)}, "right": {"value": literal}} if _is_prior_outcome(text):
            return value | {"right": {"value": _renamed(literal, old, new)}}
        case {"left": {"value": literal}, "right": {"path": str(text)}} if _is_prior_outcome(text):
            return value | {"left": {"value": _renamed(literal, old, new)}}
        case {"formula": str(source)}:
            return value | {"formula": with_literals_renamed(source, t.Read(_PRIOR_OUTCOME), old, new)}
        case {"inputs": list(), "outputs": list(), "rules": list()}:
            return _with_cells_changed(value, partial(_with_outcome_renamed, old=old, new=new))
        case {"value": _}:
            return value
        case dict():
            return {key: rewrite_prior_outcome(item, old, new) for key, item in value.items()}
    return [rewrite_prior_outcome(item, old, new) for item in value] if isinstance(value, list) else value


def _with_outcome_renamed(source: str, tested: Json, *, is_test: bool, old: str, new: str) -> str:
    if is_test and isinstance(tested, str) and _is_prior_outcome(tested.strip()):
        source = with_literals_renamed(source, t.Name(SUBJECT), old, new, is_test=True)
    if "prior_outcome" in source:
        source = with_literals_renamed(source, t.Read(_PRIOR_OUTCOME), old, new, is_test=is_test)
    return source


def _is_prior_outcome(text: str) -> bool:
    with suppress(NotationError):
        return Path.parse(text) == _PRIOR_OUTCOME
    return False


def _renamed(literal: Json, old: str, new: str) -> Json:
    if isinstance(literal, list):
        return [_renamed(item, old, new) for item in literal]
    return new if literal == old else literal


def with_key_renamed(fields: JsonObject, old: str, new: str) -> JsonObject:
    """The key keeps its place."""
    return {new if key == old else key: value for key, value in fields.items()}

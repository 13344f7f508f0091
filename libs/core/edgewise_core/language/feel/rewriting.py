"""Changes names in a formula's text, and nothing else. One that cannot be read is left alone."""

from collections.abc import Callable, Iterable

from edgewise_core.language import tree as t
from edgewise_core.language.feel.parser import CANVAS, Vocabulary, parse_formula, parse_tests
from edgewise_core.language.feel.scanner import FormulaError, Scanner, spelt_name
from edgewise_core.values.codec import write_json
from edgewise_core.values.paths import Path


def spelt_path(path: Path) -> str:
    """As a formula writes it, where the first item of a list is number 1."""
    return path.root + "".join(
        f".{spelt_name(part)}" if isinstance(part, str) else f"[{part + (part >= 0)}]" for part in path.parts
    )


def with_paths_rewritten(
    source: str, rewrite: Callable[[Path], Path], vocabulary: Vocabulary = CANVAS, *, is_test: bool = False
) -> str:
    try:
        references = (parse_tests if is_test else parse_formula)(source, vocabulary).references
    except FormulaError:
        return source
    changes = []
    for path, spans in references:
        new = rewrite(path)
        if (new.root, len(new.parts)) != (path.root, len(path.parts)):
            changes.append((spans[0][0], spans[-1][1], spelt_path(new)))
            continue
        for (start, end), old_part, part in zip(spans[1:], path.parts, new.parts, strict=True):
            changes += [(start, end, spelt_name(str(part)))] if part != old_part else []
    return spliced(source, changes)


def with_literals_renamed(source: str, subject: t.Tree, old: str, new: str, *, is_test: bool = False) -> str:
    """In each comparison of the subject with a text, or with a list of texts."""
    try:
        tree = (parse_tests if is_test else parse_formula)(source).tree
    except FormulaError:
        return source
    changes = []
    for part in t.parts_in(tree):
        if isinstance(part, t.Apply) and part.operator in ("=", "!=", "(in)") and subject in part.arguments:
            sides = (side.items if isinstance(side, t.ListOf) else [side] for side in part.arguments)
            for literal in (each for side in sides for each in side if each == t.Literal(old)):
                text = Scanner(source)
                text.move_to(literal.at)
                text.string()
                changes.append((literal.at, text.end, write_json(new)))
    return spliced(source, changes)


def spliced(source: str, changes: Iterable[tuple[int, int, str]]) -> str:
    pieces, done = [], 0
    for start, end, text in sorted(set(changes)):
        pieces += [source[done:start], text]
        done = end
    return "".join(pieces) + source[done:]

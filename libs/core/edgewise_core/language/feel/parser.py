"""The grammar of FEEL, by precedence climbing."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from edgewise_core.language import tree as t
from edgewise_core.language.feel import lowering
from edgewise_core.language.feel.scanner import KEYWORDS, WORD, FormulaError, Scanner
from edgewise_core.language.feel.type_names import read_type
from edgewise_core.language.tree import Tree
from edgewise_core.language.types import ANY, Type
from edgewise_core.values.paths import Path

ROOTS = ("input", "state", "nodes", "context")
LONGEST = 20_000
DEEPEST_NESTING = 40
MOST_LEVELS = 110
"""Of the tree, in which each operator of a chain such as `a + b + c` is a level."""
SUBJECT = "?"

_OR, _AND, _COMPARISON, _INSTANCE, _SUM, _PRODUCT, _POWER = range(7)
_SIGNS = ("<=", ">=", "!=", "<", ">", "=")
_LEVELS = {
    "or": _OR,
    "and": _AND,
    **dict.fromkeys((*_SIGNS, "between", "in"), _COMPARISON),
    "instance": _INSTANCE,
    **dict.fromkeys("+-", _SUM),
    "**": _POWER,
    **dict.fromkeys("*/", _PRODUCT),
}
_CONSTANTS = {"true": True, "false": False, "null": None}
_OPENERS = ("if", "for", "some", "every", "function")
_BORROWED = {
    "==": "=",
    "&&": "and",
    "||": "or",
    "<>": "!=",
    "%": "modulo(a, b)",
    "^": "**",
    "?": "if a then b else c",
    "AND": "and",
    "OR": "or",
}
"""Other languages' operators, and FEEL's."""
_FALSE_STARTS = {
    **dict.fromkeys("'\u201c\u201d", 'Text stands in straight double quotation marks, as in "yes".'),
    "!": "FEEL has no !. Write not(…).",
}
_DOT = re.compile(r"\.(?!\.)")
_NODE_ID = re.compile(r"[\w-]++(?=\s*\.(?!\.))")
_FILTER = re.compile(rf"\[(?!\s*(?:$|[,)\]}}=!]|\.(?![0-9])|(?:{'|'.join(sorted(KEYWORDS))})\b))")
"""A `[` that nothing follows closes a range."""
_KEY = re.compile(r"""([^\W\d][^:,(){}\[\]"=<>]{0,255}+|[\U00010000-\U000effff][^:,(){}]{0,255}+):""")
_AS_A_VARIABLE = re.compile(r"(?:some|every|for)\b\s*+(?![^\W\d]|`)|function\b\s*+(?!\()")


class Reference(NamedTuple):
    """A path in a formula. Within it, a name may also stand for that field of each item in a list."""

    path: Path
    spans: tuple[tuple[int, int], ...]
    """Where its root and each of its parts are written."""


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """What the names in a formula may refer to."""

    roots: Collection[str] = ROOTS
    names: Collection[str] = ()
    """Variables that are given from outside."""
    fields: Collection[str] = ()
    """Those that have a keyword or a symbol in them can be read without backticks if they are listed here."""
    types: Mapping[str, Type] = field(default_factory=dict)
    is_closed: bool = True
    """Outside a filter, there are no other names than these."""
    is_standard: bool = False
    """For a DMN model, in which a few calls mean something else than on our own canvases."""


class Parsed(NamedTuple):
    tree: Tree
    references: tuple[Reference, ...]
    names: tuple[str, ...]
    """The variables that it reads and does not define."""


CANVAS = Vocabulary()


def parse_formula(source: str, vocabulary: Vocabulary = CANVAS) -> Parsed:
    """Raises FormulaError."""
    parser = _Parser(source, vocabulary)
    return parser.finished(parser.expression())


def parse_tests(source: str, vocabulary: Vocabulary = CANVAS) -> Parsed:
    """Unary tests, as in a table's cell: `> 5, [1..3]`. The tree tests the name `?`. Raises FormulaError."""
    parser = _Parser(source, vocabulary, SUBJECT)
    return parser.finished(parser.unary_tests())


@cache
def _functions() -> tuple[frozenset[str], list[str]]:
    """All the names, and those that have a keyword in them."""
    names = frozenset(lowering.function_names())
    return names, [name for name in names if not KEYWORDS.isdisjoint(name.split())]


class _Parser:
    def __init__(self, source: str, vocabulary: Vocabulary, *variables: str) -> None:
        if len(source) > LONGEST:
            raise FormulaError(f"A formula may have {LONGEST:,} characters, and this has {len(source):,}.", 0)
        self._text = Scanner(source)
        self._vocabulary = vocabulary
        self._functions, self._odd_functions = _functions()
        self._variables = [*variables]
        self._keys: dict[str, None] = dict.fromkeys(vocabulary.fields)
        self._references: list[Reference] = []
        self._uses: list[tuple[str, bool]] = []
        """Each name that was read, and whether it was known."""
        self._free: dict[str, None] = dict.fromkeys(variables)
        self._depth = self._filters = self._headers = 0
        self._tests_at = -1

    def finished(self, tree: Tree) -> Parsed:
        if not self._text.is_at_end:
            raise self._text.unexpected("an operator or the end")
        if t.height(tree) > MOST_LEVELS:
            message = "The formula chains or nests more than 100 operations. Split it, or use sum or product."
            raise FormulaError(message, 0)
        return Parsed(tree, tuple(self._references), tuple(self._free))

    def unary_tests(self) -> Tree:
        text = self._text
        if text.source[text.at :].strip() in ("", "-"):
            text.move_to(len(text.source))
            return t.TRUE
        if text.take(re.compile(r"not\s*\(")):
            tests = self._positive_tests()
            if text.accept(")") and text.is_at_end:
                return t.Apply("not", (tests,))
            text.move_to(0)  # as in `not(? > 1) and …`
            self._references.clear()
        return self._positive_tests()

    def _positive_tests(self) -> Tree:
        tests: list[Tree] = []
        while not tests or self._text.accept(","):
            mark, test = len(self._uses), self.expression()
            names_subject = (SUBJECT, True) in self._uses[mark:]
            tests.append(test if names_subject else lowering.satisfies(t.Name(SUBJECT, at=test.at), test))
        return lowering.any_of(tests, 0)

    def expression(self, lowest: int = _OR) -> Tree:
        text = self._text
        self._depth += 1
        if self._depth > DEEPEST_NESTING:
            raise FormulaError(f"The formula is nested more than {DEEPEST_NESTING} deep.", text.at)
        left = self._negation()
        while True:
            at, end = text.at, text.end
            if borrowed := text.accept(*_BORROWED):
                raise FormulaError(f"FEEL has no {borrowed}. Write {_BORROWED[borrowed]}.", at)
            sign = text.accept(*_LEVELS)
            if sign is None or _LEVELS[sign] < lowest:
                text.move_to(end)
                self._depth -= 1
                return left
            left = self._operation(sign, left, at)

    def _operation(self, sign: str, left: Tree, at: int) -> Tree:
        text, above = self._text, _LEVELS[sign] + 1
        if sign in ("and", "or"):
            parts = [left, self.expression(above)]
            while text.accept(sign):
                parts.append(self.expression(above))
            return (t.And if sign == "and" else t.Or)(tuple(parts), at=at)
        if sign == "instance":
            text.expect("of")
            return t.InstanceOf(left, read_type(text, self._vocabulary.types), at=at)
        if sign == "between":
            low = self.expression(above)
            text.expect("and")
            return lowering.between(left, low, self.expression(above), at)
        if sign == "in":
            self._tests_at = start = text.at
            right = self.expression(above)
            is_several = isinstance(right, t.ListOf) and right.at == start and text.source[start] == "("
            return lowering.within(
                left, right.items if isinstance(right, t.ListOf) and is_several else [right], at
            )
        return lowering.compared(sign, left, self.expression(above), at)

    def _negation(self) -> Tree:
        signs = []
        while self._text.accept("-"):
            signs.append(self._text.end - 1)
        value = self._followed(self._primary())
        for at in reversed(signs):
            match value:
                case t.Literal(Decimal() as number):
                    value = t.Literal(number.copy_negate(), at=at)
                case _:
                    value = t.Apply("(-)", (value,), at=at)
        return value

    def _followed(self, value: Tree) -> Tree:
        text = self._text
        while True:
            at = text.at
            if text.take(_DOT):
                at = text.at
                value = t.Member(value, self._field_name(), at=at)
            elif text.take(_FILTER):
                value = self._filter(value, at)
            elif text.accept("("):
                arguments, names = self._arguments()
                value = t.Invoke(value, arguments, names, at=at)
            else:
                return value

    def _primary(self) -> Tree:  # noqa: PLR0911 - one for each notation
        text, at = self._text, self._text.at
        if (number := text.number()) is not None:
            return t.Literal(number, at=at)
        if (string := text.string()) is not None:
            return t.Literal(string, at=at)
        if text.accept("@"):
            if (string := text.string()) is None:
                raise text.unexpected('a time in quotation marks, as in @"2026-03-01",')
            return lowering.temporal_literal(string, at)
        if bracket := text.accept("(", "[", "]"):
            return self._bracketed(bracket, at)
        if text.accept("{"):
            return self._context(at)
        if sign := text.accept(*_SIGNS):
            bound = self.expression(_SUM)
            start, end = (t.NULL if sign.startswith(side) else bound for side in "<>")
            return t.RangeOf(start, end, sign in (">=", "="), sign in ("<=", "="), sign, at=at)
        return self._worded(at)

    def _worded(self, at: int) -> Tree:
        text = self._text
        known = [*self._variables, *self._vocabulary.names, *self._odd_functions]
        known += self._keys if self._filters or not self._vocabulary.is_closed else ()
        name, end = text.name(known), text.end
        if name not in known or name in _OPENERS:
            text.move_to(at)
            if not text.sees(_AS_A_VARIABLE) and (opener := text.accept(*_OPENERS)):
                return self._opened(opener, at)
            if sign := text.accept(*_FALSE_STARTS):
                raise FormulaError(_FALSE_STARTS[sign], at)
            if name is None or name.partition(" ")[0] in KEYWORDS:
                raise text.unexpected("a value")
            text.move_to(end)
        assert name is not None  # noqa: S101 - a known one is text
        if name in _CONSTANTS:
            return t.Literal(_CONSTANTS[name], at=at)
        is_defined = name in self._variables or name in self._vocabulary.names
        if (self._vocabulary.is_standard or not is_defined) and name in self._functions and text.accept("("):
            return self._call(name, at, is_defined=is_defined)
        if not is_defined and name in self._vocabulary.roots:
            return self._path(name, at)
        if not is_defined and name in self._functions and not self._filters:
            return lowering.builtin_value(name, at)
        self._note_use(name, is_defined=is_defined)
        return t.Name(name, at=at)

    def _call(self, name: str, at: int, *, is_defined: bool) -> Tree:
        if not self._vocabulary.is_standard:
            return lowering.builtin_call(name, *self._arguments(), at)
        if is_defined:
            self._note_use(name, is_defined=True)
        return lowering.standard_call(name, *self._arguments(), at, is_defined=is_defined)

    def _note_use(self, name: str, *, is_defined: bool) -> None:
        self._uses.append((name, is_defined))
        if name not in self._variables:
            self._free[name] = None

    def _path(self, root: str, at: int) -> Tree:
        text = self._text
        parts: list[str] = []
        spans = [(at, text.end)]
        while text.take(_DOT):
            if len(parts) == MOST_LEVELS // 2:
                raise FormulaError(f"A path may have {len(parts)} parts.", text.at)
            start, node_id = text.at, text.take(_NODE_ID) if root == "nodes" and not parts else None
            parts.append(node_id[0] if node_id else self._field_name())
            spans.append((start, text.end))
        if not parts and root in ROOTS[1:]:
            return t.Mistake(
                f"{root} needs a name after it.", f"Write {root}.name, or {root}.`any name`.", at=at
            )
        self._references.append(Reference(Path(root, tuple(parts)), tuple(spans)))
        return t.Read(Path(root, tuple(parts)), at=at)

    def _field_name(self) -> str:
        if (name := self._text.name(self._keys, self._is_part_of_name)) is None:
            raise self._text.unexpected("a name")
        return name

    def _is_part_of_name(self, joint: str, place: int) -> bool:
        """In `input.years in business`, nothing else can be meant, as there is no variable `business`."""
        if (
            self._filters
            or not self._vocabulary.is_closed
            or joint in ("then", "else", "satisfies", "instance")
        ):
            return False
        ahead = Scanner(self._text.source)
        ahead.move_to(place)
        word = ahead.sees(WORD)
        if joint == "return" and not self._headers:
            return True
        if not word or word[0][0].isdigit() or word[0] in (*_CONSTANTS, *_OPENERS) or joint == "return":
            return False
        name = ahead.name([*self._variables, *self._vocabulary.names, *self._odd_functions])
        if name in self._variables or name in self._vocabulary.names:
            return False
        is_read = name in self._vocabulary.roots and (name not in ROOTS[1:] or ahead.sees(_DOT))
        return not is_read and not ahead.accept("(")

    @contextmanager
    def _defining(self) -> Iterator[list[str]]:
        """The variables that are added to this list exist until the block ends."""
        before = len(self._variables)
        yield self._variables
        del self._variables[before:]

    def _opened(self, opener: str, at: int) -> Tree:
        text = self._text
        if opener == "if":
            branches: list[tuple[Tree, Tree]] = []
            while not branches or text.accept("if"):
                test = self.expression()
                text.expect("then")
                branches.append((test, self.expression()))
                text.expect("else")
            return t.If(tuple(branches), self.expression(), at=at)
        with self._defining() as variables:
            if opener == "function":
                parameters = self._parameters()
                variables.extend(name for name, _ in parameters)
                if text.accept("external"):
                    raise FormulaError("A formula cannot call Java or any other external function.", at)
                return t.Lambda(parameters, self.expression(), at=at)
            loops = self._loops()
            if opener != "for":
                text.expect("satisfies")
                return t.Quantified(opener == "every", loops, self.expression(), at=at)
            text.expect("return")
            variables.append("partial")
            mark, body = len(self._uses), self.expression()
            return t.For(loops, body, sees_partial=("partial", True) in self._uses[mark:], at=at)

    def _new_name(self) -> str:
        if (name := self._text.name()) is None:
            raise self._text.unexpected("a name")
        return name

    def _parameters(self) -> tuple[tuple[str, Type], ...]:
        text = self._text
        parameters: list[tuple[str, Type]] = []
        text.expect("(")
        while not (text.expect(",", ")") == ")" if parameters else text.accept(")")):
            name = self._new_name()
            parameters.append((name, read_type(text, self._vocabulary.types) if text.accept(":") else ANY))
        return tuple(parameters)

    def _loops(self) -> tuple[tuple[str, Tree], ...]:
        text = self._text
        loops: list[tuple[str, Tree]] = []
        self._headers += 1
        while not loops or text.accept(","):
            name = self._new_name()
            text.expect("in")
            over, at = self.expression(), text.at
            loops.append((name, t.Span(over, self.expression(), at=at) if text.accept("..") else over))
            self._variables.append(name)
            if len(loops) > DEEPEST_NESTING:
                raise FormulaError(f"More than {DEEPEST_NESTING} loops are nested.", at)
        self._headers -= 1
        return tuple(loops)

    def _bracketed(self, bracket: str, at: int) -> Tree:
        text, may_be_several = self._text, bracket == "[" or at == self._tests_at
        if bracket == "[" and text.accept("]"):
            return t.ListOf((), at=at)
        items = [self.expression()]
        if bracket == "]" or text.source.startswith("..", text.at):
            text.expect("..")
            end = self.expression()
            return t.RangeOf(items[0], end, bracket == "[", text.expect("]", ")", "[") == "]", at=at)
        while may_be_several and text.accept(","):
            items.append(self.expression())
        text.expect("]" if bracket == "[" else ")")
        return t.ListOf(tuple(items), at=at) if bracket == "[" or items[1:] else items[0]

    def _key(self) -> str | None:
        """With its colon."""
        text, end = self._text, self._text.end
        if found := text.take(_KEY):
            return " ".join(found[1].split())
        key = text.string()
        if (key := text.name() if key is None else key) is not None and text.accept(":"):
            return key
        text.move_to(end)
        return None

    def _context(self, at: int) -> Tree:
        text = self._text
        fields: list[tuple[str, Tree]] = []
        with self._defining() as variables:
            while not (text.expect(",", "}") == "}" if fields else text.accept("}")):
                if (key := self._key()) is None:
                    raise text.unexpected("a name and a colon")
                self._keys[key] = None
                is_function = text.source.startswith("function", text.at)  # it may call itself
                variables.extend([key] * is_function)
                fields.append((key, self.expression()))
                variables.append(key)
        if len(dict(fields)) < len(fields):
            return t.Mistake("This context has a name twice.", at=at)
        return t.ObjectOf(tuple(fields), binds_names=True, at=at)

    def _arguments(self) -> tuple[tuple[Tree, ...], tuple[str, ...]]:
        text, at = self._text, self._text.at
        arguments: list[Tree] = []
        names: list[str] = []
        while not (text.expect(",", ")") == ")" if arguments else text.accept(")")):
            if (name := self._key()) is not None:
                names.append(name)
            arguments.append(self.expression())
        if names and len(set(names)) < len(arguments):
            raise FormulaError("Give each argument a name of its own, or give none a name.", at)
        return tuple(arguments), tuple(names)

    def _filter(self, items: Tree, at: int) -> Tree:
        mark = len(self._uses)
        self._filters += 1
        with self._defining() as variables:
            variables.append("item")
            test = self.expression()
        self._filters -= 1
        self._text.expect("]")
        used = self._uses[mark:]
        is_test = isinstance(test, t.And | t.Or) or (isinstance(test, t.Apply) and test.operator in _SIGNS)
        needs_item = is_test or any(name == "item" or not is_known for name, is_known in used)
        # Outside this filter, its item and the item's fields mean nothing.
        self._uses[mark:] = [(name, True) for name, _ in used if name != "item"]
        return t.Filter(items, test, tuple(dict.fromkeys(name for name, _ in used)), not needs_item, at=at)

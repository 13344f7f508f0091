"""What a node does, in words."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from edgewise_core.language.tables.grid import InputColumn, OutputColumn, Rule
from edgewise_core.nodes.catalog import TypedNode
from edgewise_core.nodes.decision_table import DecisionTable
from edgewise_core.values import Json, JsonObject
from edgewise_graphrag.words import in_words
from edgewise_platform.database import searchable
from edgewise_platform.profiles.glossary import look_up
from edgewise_platform.redaction import REDACTED, is_secret_name, redacted, without_credentials

_LONGEST_TEXT = 500
_LONGEST_SETTING = 300
_MOST_RULES = 30
_ROOM_FOR_CELLS = 200_000
"""In characters. PostgreSQL indexes up to a megabyte of words for one text."""
_READ_OF_A_SETTING = 2000
_READ_OF_A_CELL = 20_000
_CELL_WORD = re.compile(r"[0-9]++\.[0-9]++|\w+")
_PLACEHOLDER = re.compile(r"\{\{.*?\}\}", re.DOTALL)
_NOT_WORDS = re.compile(r"[^\w.,:;?!'’\s-]+")  # noqa: RUF001
# Only settings that say what a node does are read: any other may hold a pasted credential.
_ACTION = re.compile(r"(?:operation|resource|action|events?|(?:request )?method|tool|mode)$")
_CONTENT = re.compile(
    r"(?:prompt|instructions?|description|question|subject|title|message|text|content|template|system|answer"
    r"|query|command|url|repo|table|name|label|category|left value|right value|value[12])s?$"
)
_NAMING_PARTS = ("name", "key", "target", "left", "right", "leftValue", "rightValue", "value1", "value2")
_NEVER_READ = re.compile(r"header|schema|model|\benv")


class Description(NamedTuple):
    name: str
    """Its title, and its type unless the title says it."""
    heading: str
    """The name, and what such a step is for."""
    text: str
    """The heading, and what this very node does."""
    role: str


def describe(node: TypedNode) -> Description:
    # Editors number their copies, as in Merge1.
    title = re.sub(r"(?<=[^\W\d_]{3})\d$", "", in_words(title_of(node).replace(REDACTED, " ")))[
        :_LONGEST_SETTING
    ]
    kind = type_in_words(node)
    name = title if kind.lower() in title.lower() else f"{title} ({kind})"
    entry = look_up(kind, title)
    heading = sentences(name, entry.meaning)
    text = sentences(
        heading, in_words(without_credentials(node.node.description[:_READ_OF_A_SETTING])), _behaviour(node)
    )
    text = text[:_LONGEST_TEXT]
    if isinstance(node.config, DecisionTable):
        text = f"{text} {_other_words(node.config, text)}".strip()
    return Description(name, heading, text, entry.role)


def title_of(node: TypedNode) -> str:
    """An id is shown as it is, since results and edits refer to it."""
    return redacted(node.node.label) if node.node.label else node.id


def sentences(*parts: str) -> str:
    return searchable(". ".join(dict.fromkeys(filter(None, (part.strip().rstrip(".") for part in parts)))))


def type_in_words(node: TypedNode) -> str:
    """Another tool's types come with their package, as in `nodes-base.googleSheets`."""
    return in_words(node.type.title.rpartition(".")[2].removesuffix("Activity"))


def _behaviour(node: TypedNode) -> str:
    """From its type and its settings: prompts, conditions, the hosts that it calls. Never a credential."""
    if isinstance(node.config, DecisionTable):
        return _rules(node.config)
    # What a step or an end does in general says nothing about this one.
    general = node.type.description if node.type.is_effect else ""
    inputs = {name: expression.model_dump() for name, expression in node.node.inputs.items()}
    settings = [*_settings(node.node.config), *_settings(inputs)]
    parts = [
        *(_tidied(value) for name, value in settings if _ACTION.search(name)),
        _tidied(node.summary),
        *(_tidied(value) for name, value in settings if _CONTENT.search(name) or node.type.kind == "end"),
        general,
    ]
    return sentences(*parts)


def _rules(table: DecisionTable) -> str:
    """What it decides, its notes, and as many of its rules as a description has room for."""
    columns: list[InputColumn | OutputColumn] = [*table.inputs, *table.outputs]
    first = table.rules[:_MOST_RULES]
    notes = [column.note for column in columns] + [rule.note for rule in first]
    told = [] if _may_hold_credentials(table) else [rule for rule in first if not _names_a_credential(rule)]
    return sentences(*map(_tidied, (table.summary(), *notes, *map(table.in_words, told))))


def _may_hold_credentials(table: DecisionTable) -> bool:
    names = [each.name for side in (table.inputs, table.outputs) for each in side]
    return any(map(is_secret_name, (*names, *(column.formula for column in table.inputs))))


def searched_cells(table: DecisionTable) -> list[str]:
    """For each rule, its note and its cells."""
    is_secret, words = _may_hold_credentials(table), cache(_cell_words)
    shown = (
        () if is_secret or _names_a_credential(rule) else (*rule.when, *rule.then) for rule in table.rules
    )
    return [" ".join(map(words, (rule.note, *cells))) for rule, cells in zip(table.rules, shown, strict=True)]


def _names_a_credential(rule: Rule) -> bool:
    return any(is_secret_name(cell.strip('"')) for cell in (*rule.when, *rule.then) if '"' in cell)


def _cell_words(cell: str) -> str:
    return " ".join(_CELL_WORD.findall(in_words(without_credentials(cell[:_READ_OF_A_CELL]))))


def shows_its_cells(table: DecisionTable, rules: list[Rule]) -> bool:
    return not (_may_hold_credentials(table) or any(map(_names_a_credential, rules)))


def rule_in_words(table: DecisionTable, rule: Rule) -> str:
    said = table.in_words(rule) if shows_its_cells(table, [rule]) else ""
    return redacted(f"{said} {rule.note}".strip()[:_READ_OF_A_SETTING])[:_LONGEST_TEXT]


def _other_words(table: DecisionTable, text: str) -> str:
    """Each word of the table that the text lacks, once. Numbers come last, as they may not all fit."""
    columns = (f"{each.name} {each.note}" for side in (table.inputs, table.outputs) for each in side)
    words = dict.fromkeys(" ".join([*map(_cell_words, columns), *searched_cells(table)]).split())
    known = set(_CELL_WORD.findall(text))
    others = sorted((each for each in words if each not in known), key=lambda word: word[0].isdigit())
    return " ".join(others)[:_ROOM_FOR_CELLS]


def _settings(value: Json, name: str = "") -> Iterator[tuple[str, str]]:
    """Each text, with the name of its setting in words."""
    if isinstance(value, str):
        if "://" in value or not name.endswith("url"):  # without a host, it is all path
            yield name, value
    elif isinstance(value, list):
        for item in value:
            yield from _settings(item, name)
    elif isinstance(value, dict) and not is_about_a_credential(value):
        for key, item in value.items():
            spelt = in_words(key).lower()
            if not (is_secret_name(key) or _NEVER_READ.search(spelt) or key in ("path", "__rl")):
                yield from _settings(
                    item, name if key in ("value", "template", "formula", "array") else spelt
                )


def is_about_a_credential(setting: JsonObject) -> bool:
    """A named value or a comparison, in which one part says that another is a credential."""
    return any(is_secret_name(str(setting.get(part, ""))) for part in _NAMING_PARTS)


def _tidied(text: str) -> str:
    text = without_credentials(_PLACEHOLDER.sub(_last_name, text[:_READ_OF_A_SETTING]))
    return " ".join(in_words(_NOT_WORDS.sub(" ", text)).split())[:_LONGEST_SETTING].strip(" .")


def _last_name(placeholder: re.Match[str]) -> str:
    """`{{ nodes.form.email }}` is about an email."""
    names = re.findall(r"[^\W\d]\w*+(?!\()", placeholder[0])
    return str(names[-1]) if names else ""

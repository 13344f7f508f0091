"""Words as the index and the questions both spell them."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Float, Text, cast, func
from sqlalchemy.dialects.postgresql import ARRAY, TSQUERY
from sqlmodel import col, select

from edgewise_graphrag.tables import Searchable
from edgewise_platform.database import Session, searchable

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|_")
_LONGEST_KEY = 255

_EMPTY_WORDS = frozenset(
    """
    a actually after all an and are as at be been by do does each for from get gets got how i if in into is
    isn it its just me my not of on once one only or our s t that the them there they this to ve we what when
    where which with
    """.split()  # noqa: SIM905
)

WORD = re.compile(r"[^\W_]+")


def telling_words(text: str) -> list[str]:
    return [word for word in dict.fromkeys(WORD.findall(text.lower())) if word not in _EMPTY_WORDS]


def in_words(text: str) -> str:
    """Spells names out: SecurityScan and security_scan are two words."""
    return _WORD_BREAK.sub(" ", searchable(text))


def name_key(name: str) -> str:
    """The same however a name is typed: `Get Video ID`, `getVideoId` or `get_video_id`."""
    return "".join(WORD.findall(name)).casefold()[:_LONGEST_KEY]


async def lexemes(session: Session, text: str) -> list[str]:
    """The stems that the database would index for a text."""
    stems = func.tsvector_to_array(func.to_tsvector("english", text), type_=ARRAY(Text))
    return list((await session.exec(select(stems))).one())


def lexemes_of(table: type[Searchable]) -> ColumnElement[Sequence[str]]:
    return func.tsvector_to_array(table.words, type_=ARRAY(Text))


def has_words(table: type[Searchable], stems: Sequence[str], *, every: bool) -> ColumnElement[Any]:
    quoted = ("'{}'".format(stem.replace("\\", "\\\\").replace("'", "''")) for stem in stems)
    return col(table.words).bool_op("@@")(cast(cast((" & " if every else " | ").join(quoted), Text), TSQUERY))


def shared_words(table: type[Searchable], stems: Sequence[str]) -> ColumnElement[float]:
    others = func.ts_delete(table.words, cast(list(stems), ARRAY(Text)))
    return cast(func.length(table.words) - func.length(others), Float)


def word_shares(asked: Collection[str], texts: Sequence[Collection[str]]) -> list[float]:
    """How much of a question each text has, from 0 to 1. A word that few of them have counts for more."""
    found = [set(asked).intersection(text) for text in texts]
    counts = Counter(stem for stems in found for stem in stems)
    weights = {stem: math.log(2 + len(texts) / max(counts[stem], 1)) for stem in asked}
    whole = math.fsum(weights.values()) or 1
    return [math.fsum(weights[stem] for stem in stems) / whole for stems in found]

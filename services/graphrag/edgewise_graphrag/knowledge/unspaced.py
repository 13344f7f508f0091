"""Chinese, Japanese, Thai and the like have no spaces, so their words are sought as pairs of characters."""

import math
import re

from sqlalchemy import ColumnElement, Text, cast, func, select
from sqlalchemy.dialects.postgresql import ARRAY
from sqlmodel import col

from edgewise_graphrag.tables import ChunkRow

_CHARACTER = (
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\uf900-\ufaff\U00020000-\U000323af]"
)
"""Korean is among them, as its particles are joined to its words."""
_RUN = re.compile(f"{_CHARACTER}+")
_MOST_PAIRS = 200

IS_UNSPACED = col(ChunkRow.text).regexp_match(_CHARACTER)


def spaced_words(text: str) -> str:
    return _RUN.sub(" ", text)


def pairs_in(text: str) -> list[str]:
    """Those of a long text are taken evenly from all of it."""
    runs = _RUN.findall(text)
    pairs = list(dict.fromkeys(run[at : at + 2] for run in runs for at in range(max(len(run) - 1, 1))))
    return pairs[:: math.ceil(len(pairs) / _MOST_PAIRS) or 1]


def pieces_held(pieces: list[str]) -> ColumnElement[list[str]]:
    """Those of the pieces that are anywhere in a passage."""
    piece = func.unnest(cast(pieces, ARRAY(Text))).column_valued("piece")
    held = select(piece).where(func.strpos(func.lower(ChunkRow.text), piece) > 0).correlate(ChunkRow)
    return func.array(held.scalar_subquery(), type_=ARRAY(Text))

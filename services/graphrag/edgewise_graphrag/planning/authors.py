"""Finds the author that a question names. A name counts only where the grammar makes it someone who acts."""

import re
from collections.abc import Collection, Iterator

from edgewise_graphrag.planning.lexicon import AUTHOR, Token

_BY_THE_ASKER = re.compile(
    r"(?:(?<=\bdid )|(?<=\bhave )|(?<=\bthat ))i\b|(?<=\bby )me\b|\bmy(?= (?:\w+ )?(?:change|edit))",
    re.IGNORECASE,
)
_BY_SOMEONE = re.compile(r"\b(?:by|did|has) (?!the\b|we\b|i\b|you\b)([\w.@-]*\w)", re.IGNORECASE)
_BEFORE_A_DOER = re.compile(r"\b(?:by|did|didn['’]t|has|hasn['’]t|have) (?:user )?$", re.IGNORECASE)  # noqa: RUF001
_BEFORE_A_THING = re.compile(r"\b(?:the|an?|is|are|was|were|gets?|got) $", re.IGNORECASE)
_AFTER_A_DOER = re.compile(
    r"['’]s? (?:\w+ )?(?:change|edit|update|addition|removal)"  # noqa: RUF001
    r"| (?:has |had |just |recently |last )*(?:did|made|\w{2,}ed)\b",
    re.IGNORECASE,
)


def author_in(question: str, authors: Collection[str], asker: str | None) -> tuple[Token, str] | None:
    """One of those who have saved a version, by name, first name or what is before the @, or as "I"."""
    for author in sorted(authors, key=lambda name: (-len(name), name)):
        account = author.partition("@")[0]
        forms = "|".join(map(re.escape, filter(None, (author, account, re.split(r"[ .]", account)[0]))))
        for found in re.finditer(rf"(?<!\w)(?:{forms})(?!\w)", question, re.IGNORECASE) if forms else ():
            if _is_a_doer(question[: found.start()], question[found.end() :]):
                return Token(AUTHOR, *found.span()), author
    if asker and (by_the_asker := _BY_THE_ASKER.search(question)):
        return Token(AUTHOR, *by_the_asker.span()), asker
    return None


def strangers_in(question: str) -> Iterator[tuple[Token, str]]:
    """Words that stand where an author's name would."""
    return ((Token(AUTHOR, *found.span(1)), found[1]) for found in _BY_SOMEONE.finditer(question))


def _is_a_doer(before: str, after: str) -> bool:
    return bool(
        _BEFORE_A_DOER.search(before) or (_AFTER_A_DOER.match(after) and not _BEFORE_A_THING.search(before))
    )

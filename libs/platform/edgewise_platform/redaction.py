"""Recognises credentials that an author pasted into a setting instead of keeping them as secrets."""

import re

from edgewise_core.language.conditions import COMPARATORS
from edgewise_core.values import Json

REDACTED = "[redacted]"

_NAME = (
    r"secret|passw(?:or)?d|passphrase|pwd|token(?!s|i[sz])|credential|authorization|cookie|signature"
    r"|(?:api|access|private|auth|licen[cs]e|subscription)[ _-]?key"
)
_SECRET_NAME = re.compile(_NAME, re.IGNORECASE)
_URL = re.compile(r"\b[a-z][a-z0-9+]{1,20}://(?:[^\s/]{1,500}@)?([\w.-]*)\S*", re.IGNORECASE)
_NAMED = rf"""(?:{_NAME})[\w.\[\]"']{{0,40}}"""
# A quotation ends at an ellipsis too, as that is how a long value is cut short.
_LITERAL = r"""(?:"(?:[^"\\…]|\\.)*["…]?|'[^']*'|\[[^\]]*\]?|\{[^}]*\}*|-?\d\S*)"""
_ONE_VALUE = rf"(?:{_LITERAL}|(?:bearer |basic )?\S+)"
_VALUE = rf"(?:the first of (?:(?:{_LITERAL}|[^\s,]+), ){{0,20}})?{_ONE_VALUE}"
_WORDINGS = {each.wording for each in COMPARATORS.values() if each.takes_right} | {"with"}
_RELATED = "|".join(sorted(_WORDINGS, key=lambda wording: (-len(wording), wording)))
"""How a condition or an assignment is put into words."""
_STATE = (
    r"(?:not )?(?:(?:in)?valid|(?:in)?correct|expired|empty|null|true|false|missing|present|set|required"
    r"|wrong|ok)(?=[\s,;:?)]|\.?$|\. )"
)
_NAME_THEN_VALUE = [
    re.compile(rf"(?P<kept>{before}){value}", re.IGNORECASE)
    for before, value in (
        (rf"""[.\["]\w{{0,40}}?{_NAMED} (?:{_RELATED}) """, _VALUE),
        # Outside a path, "refresh the token with OAuth" is prose.
        (rf"{_NAMED} (?:{_RELATED}) ", _LITERAL),
        (rf"{_NAMED}\s{{0,3}}(?:!?=+|:|\bequals\b)\s{{0,3}}", _VALUE),
        (
            rf"{_NAMED}\s{{1,3}}(?!(?:{_RELATED}) {re.escape(REDACTED)})is\s{{1,3}}+(?!{_STATE})(?:not )?",
            _VALUE,
        ),
        (r"\bbearer ", r"(?!tokens?\b)\S{8,}"),
    )
]
_VALUE_THEN_NAME = re.compile(
    rf"""(?:"(?:[^"\\…]|\\.){{0,200}}["…]|\[[^\]]{{0,500}}\]|\b\d{{1,40}})"""
    rf"""(?P<kept> (?:{_RELATED}) \w{{1,40}}[.\[]\S{{0,100}}?(?:{_NAME}))""",
    re.IGNORECASE,
)
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*+"?)"""
_CLAUSE = re.compile(rf"""(?:{_QUOTED}|(?!\s(?:and|or|then|else)\s)[^";])++""", re.DOTALL)
_SECRET_PATH = re.compile(
    rf"""\b(?:input|state|nodes|context|item)\.[\w .`-]{{0,100}}?(?:{_NAME})""", re.IGNORECASE
)
_CONSTANT = re.compile(rf"{_QUOTED}|(?<![\w.])\d{{4,}}", re.DOTALL)
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[+=]")
_WORD = re.compile(r"[A-Z]{2,5}|(?=.*[aeiouyAEIOUY])[A-Za-z]{2,14}")
_SHORT_NUMBER = re.compile(r"\d{0,4}")
_LONG_RUN = re.compile(r"[A-Za-z0-9_+/=-]{16,}")
_KEY_BLOCK = re.compile(r"-----BEGIN .*?(?:-----END [^-]*-----|$)", re.DOTALL)


def is_secret_name(name: str) -> bool:
    """Whether a setting or header with this name is likely to hold a credential."""
    return _SECRET_NAME.search(name) is not None


def redacted(text: str) -> str:
    """With a mark for whatever looks like a key or a password. Of a URL, only the host is left."""
    text = _URL.sub(r"\1", _KEY_BLOCK.sub(REDACTED, text))
    text = _VALUE_THEN_NAME.sub(rf"{REDACTED}\g<kept>", text)
    for pattern in _NAME_THEN_VALUE:
        text = pattern.sub(rf"\g<kept>{REDACTED}", text)
    if _SECRET_PATH.search(text):
        text = _CLAUSE.sub(_without_constants, text)
    return _LONG_RUN.sub(lambda run: REDACTED if looks_random(run[0]) else run[0], text)


def _without_constants(clause: re.Match[str]) -> str:
    """A formula can test a credential in many ways, as in `starts with(input.token, "abc")`."""
    return _CONSTANT.sub(REDACTED, clause[0]) if _SECRET_PATH.search(clause[0]) else clause[0]


def without_credentials(text: str) -> str:
    """With no marks, which would be taken for words of the text if it were searched."""
    return redacted(text).replace(REDACTED, " ")


def redacted_json(value: Json) -> Json:
    """Each text in it is redacted, and so is all that stands under the name of a credential."""
    if isinstance(value, dict):
        return {key: REDACTED if is_secret_name(key) else redacted_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [redacted_json(item) for item in value]
    return redacted(value) if isinstance(value, str) else value


def looks_random(run: str) -> bool:
    """Names have few digits, and change case only at the start of a word."""
    flips = len(re.findall(r"[a-z][A-Z]", run))
    is_odd = sum(map(str.isdigit, run)) >= 3 or flips > len(run) / 5  # noqa: PLR2004
    return is_odd and not _reads_as_words(run)


def _reads_as_words(run: str) -> bool:
    """As `getUserIdByName` and `Sales_report_2024` do, and `from_2023_to_2025`."""
    parts = re.split(r"[_-]", run)
    words = [part for part in parts if not _SHORT_NUMBER.fullmatch(part)]
    if len(words) * 2 > len(parts) > 2 and all(map(_WORD.fullmatch, words)):  # noqa: PLR2004
        return all(word.islower() or word.istitle() or word.isupper() for word in words)
    rest = "".join(piece for piece in _PIECE.findall(run) if not _WORD.fullmatch(piece))
    return _SHORT_NUMBER.fullmatch(rest) is not None and len(re.findall(r"\d+", run)) <= 1

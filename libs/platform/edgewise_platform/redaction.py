"""Recognises credentials that an author pasted into a setting instead of keeping them as secrets."""

import re

_NAME = (
    r"secret|passw(?:or)?d|passphrase|pwd|token(?!s|i[sz])|credential|authorization|cookie|signature"
    r"|(?:api|access|private|auth|licen[cs]e|subscription)[ _-]?key"
)
_SECRET_NAME = re.compile(_NAME, re.IGNORECASE)
_URL = re.compile(r"\b[a-z][a-z0-9+]{1,20}://(?:[^\s/]{1,500}@)?([\w.-]*)\S*", re.IGNORECASE)
_ASSIGNED = re.compile(
    rf"""(?:{_NAME})\w{{0,20}}["']?\s{{0,3}}(?:[:=]|\bis\b)\s{{0,3}}"""
    r"""(?:"[^"]*"|'[^']*'|(?:bearer |basic )?\S+)"""
    r"|\bbearer \S{8,}",
    re.IGNORECASE,
)
_LONG_RUN = re.compile(r"[A-Za-z0-9_+/=-]{16,}")
_KEY_BLOCK = re.compile(r"-----BEGIN .*?(?:-----END [^-]*-----|$)", re.DOTALL)


def is_secret_name(name: str) -> bool:
    """Whether a setting or header with this name is likely to hold a credential."""
    return _SECRET_NAME.search(name) is not None


def redacted(text: str) -> str:
    """Without whatever looks like a key or a password. Of a URL, only the host is left."""
    text = _ASSIGNED.sub(" ", _URL.sub(r"\1", _KEY_BLOCK.sub(" ", text)))
    return _LONG_RUN.sub(lambda run: " " if _looks_random(run[0]) else run[0], text)


def _looks_random(run: str) -> bool:
    """Names have few digits, and change case only at the start of a word."""
    flips = len(re.findall(r"[a-z][A-Z]", run))
    return sum(map(str.isdigit, run)) >= 3 or flips > len(run) / 5  # noqa: PLR2004

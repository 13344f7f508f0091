"""Finds only what is all but certain to be a credential, as a find refuses a save."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, TypeAlias

import re2

from edgewise_core.values import Json
from edgewise_core.values.wire import dump_json
from edgewise_platform.redaction import looks_random

Location: TypeAlias = tuple[str | int, ...]

_ISSUERS = {
    "sk-": r"[\w-]{20,300}",
    "[sr]k_(?:live|test)_": r"\w{16,300}",
    "whsec_": r"[\w+/=]{24,100}",
    "(?:gh[pousr]|github_pat)_": r"\w{30,300}",
    "glpat-": r"[\w-]{20,100}",
    "xox[abprs]-": r"[\w-]{15,200}",
    "(?:AKIA|ASIA)": r"[A-Z0-9]{16}",
    "AIza": r"[\w-]{35}",
    "(?:hf|gsk|npm|r8|ew)_": r"[A-Za-z0-9]{30,100}",
    "(?:tvly|pplx|xai)-": r"[\w-]{30,100}",
    r"SG\.": r"[\w-]{20,30}\.[\w-]{40,50}",
    "eyJ": r"[\w-]{10,500}\.eyJ[\w-]{10,4000}\.[\w-]{20,1000}",
}
"""The marks that issuers give their keys, and what follows each."""
_SETTINGS = {
    "-----BEGIN ": r"[A-Z ]{0,20}PRIVATE KEY-----(?:\s|\\n){0,99}+((?:[\w+/=\s]|\\n){40,20000}+)-----END",
    r"hooks\.slack\.com/services/": r"\w{1,20}/\w{1,20}/(\w{20,40})",
    r"discord(?:app)?\.com/api/webhooks/": r"\d{1,25}/([\w-]{50,100})",
    r"api\.telegram\.org/bot": r"(\d{6,12}:[\w-]{30,40})",
}
_ISSUED = re.compile(rf"(?<![\w-])(?:{'|'.join(map(''.join, _ISSUERS.items()))})(?![\w-])", re.ASCII)
_IN_A_SETTING = [re.compile(mark + rest, re.ASCII) for mark, rest in _SETTINGS.items()]
_NAMED = re.compile(
    r"""(?:
        (?: (?P<password>passw(?:or)?d|passphrase|\bpwd)
          | secret | (?<!page)(?<!page_)(?<!next)(?<!next_)token | authorization | [?&](?:key|sig)
          | (?:api|app|access|auth|private|secret|subscription|functions)[ _-]?key
        ) ["'\]]{0,2} (?:[ ]{0,3}(?::[ ]str[ ]=|[:=])[ ]{0,3}|[ ]is:?[ ])
        (?P<quote>["'`])? (?:(?:bearer|basic|token)[ ])?
        | \b(?P<scheme>bearer)[ ]
        | ://[\w.%-]{0,100}(?P<login>:)(?=[^\s/@]{6,200}@)
    )
    (?P<value>(?(login)[\w+=.~!%*^$-]{6,200}|(?(quote)[\w+/=.~!#%*@^$&:-]{8,2000}+|[\w+/=.~!#%*@^-]{8,2000}+)))
    (?(quote)(?P=quote)|(?![(\[{]))""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_HINT = re.compile(r"pass|pwd|secret|token|authorization|key|sig=|bearer|@")
_MARKS = re2.compile("|".join([f"(?i:{_HINT.pattern})", *_ISSUERS, *_SETTINGS]).encode())
"""Whatever any pattern above finds has one of these in it, or in its field's name."""
_STAND_IN = re.compile(
    r"(?i)your|xxxx|\*\*\*|example|sample|dummy|placeholder|change.?me|^\$|^%\w|://|__secret_"
)
_MOST_IN_ONE_TEXT = 200
_SHORTEST_KEY = 16
_FEWEST_KINDS = 8
"""Of characters. A stand-in repeats a few."""
_WRAPPERS = ("value", "template", "formula", "default")
_QUOTED_OR_COMMENT = re.compile(r'"((?:[^"\\]|\\.)*+)"?|//.*|/\*(?s:.*?)(?:\*/|\Z)')


class Pasted(NamedTuple):
    location: Location
    value: str


def credentials_in(text: str, name: str = "", *, is_code: bool = False) -> list[str]:
    """`name` is that of the field that holds the text."""
    found = [key for key in _ISSUED.findall(text) if _is_issued(key)]
    found += (
        key for pattern in _IN_A_SETTING for key in pattern.findall(text) if len(set(key)) >= _FEWEST_KINDS
    )
    # Few texts have such a word, and this test is many times quicker than the search.
    named = list(_NAMED.finditer(text)) if _HINT.search(text.lower()) else []
    if _HINT.search(name.lower()):
        named += filter(None, [_NAMED.search(f'{name}="{text}"', 0, len(name) + 2100)])
    for match in named:
        key = match["value"] if match["quote"] else match["value"].rstrip(".")
        # In code, what has no quotes around it is a variable, unless it is a part of an address.
        is_variable = is_code and not (match["quote"] or match["login"] or match["scheme"])
        if _is_key(key, is_password=bool(match["login"] or (match["password"] and not is_variable))):
            found.append(key)
    distinct = [key for key in islice(dict.fromkeys(found), _MOST_IN_ONE_TEXT) if key in text]
    return sorted(distinct, key=len, reverse=True)


def _credentials_in_formula(source: str, name: str) -> list[str]:
    """Outside its texts and comments, what follows `password =` is a name."""
    texts = list(_QUOTED_OR_COMMENT.finditer(source))
    spelt_out = "\n".join(text[0] for text in texts)
    found = [key for key in credentials_in(source) if key in spelt_out or _ISSUED.fullmatch(key)]
    if texts and texts[0][1] and source.strip() == texts[0][0]:
        found += credentials_in(texts[0][1], name)
    return sorted(dict.fromkeys(found), key=len, reverse=True)


def _is_issued(key: str) -> bool:
    is_stand_in = len(set(key)) < _FEWEST_KINDS or re.search("(?i)your|xxxx", key)
    return not is_stand_in and (key.isupper() or looks_random(key))


def _is_key(text: str, *, is_password: bool) -> bool:
    if _STAND_IN.search(text):
        return False
    if is_password and re.search(r"\d", text) and re.search("[A-Za-z]", text):
        return True
    return any(
        len(run) >= _SHORTEST_KEY and len(set(run)) >= _FEWEST_KINDS and looks_random(run)
        for run in text.split(".")
    )


def pasted_in(value: Json, location: Location = (), name: str = "") -> Iterator[Pasted]:
    """Anywhere in a canvas, as JSON."""
    if isinstance(value, str):
        if location[-1:] == ("formula",):
            yield from (Pasted(location, key) for key in _credentials_in_formula(value, name))
        elif len(value) >= _FEWEST_KINDS:
            is_code = location[-2:] == ("config", "source")
            yield from (Pasted(location, key) for key in credentials_in(value, name, is_code=is_code))
    elif isinstance(value, list):
        are_parts = location in (("nodes",), ("edges",))
        for index, item in enumerate(value):
            if not are_parts or _MARKS.search(dump_json(item)):  # most are passed over at a glance
                yield from pasted_in(item, (*location, index), name)
    elif isinstance(value, dict) and value.keys() not in ({"secret"}, {"path"}):
        for key, item in value.items():
            yield from pasted_in(item, (*location, key), name if key in _WRAPPERS else key)

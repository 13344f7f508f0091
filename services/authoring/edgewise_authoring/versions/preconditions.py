"""A version's number is its ETag, and If-Match is another way to give `base_version`."""

import re
from typing import Annotated, NamedTuple

from fastapi import Header, Response

from edgewise.models.common import FieldError
from edgewise_platform.refusals import Invalid, Refusal

IfMatch = Annotated[list[str] | None, Header(description='The ETag of the base version, as in "3"')]

# A shell easily drops the quotes, so a bare number is taken too.
_TAG = r'(?:W/)?"[^"\x00-\x20\x7f]*"|[0-9]+'
_TAGS = re.compile(rf"[ \t,]*+(?:(?:{_TAG})[ \t]*+(?:,[ \t,]*+|\Z))++")
_VERSION = re.compile(r'"?([1-9][0-9]{0,8})"?')


class Base(NamedTuple):
    """What a change was made from. Whatever it names, the workflow must exist."""

    versions: frozenset[int] | None
    """The latest version must be one of these. None for `*`, which any will do for."""


def set_etag(response: Response, version: int) -> None:
    response.headers["ETag"] = f'"{version}"'


def base_of(base_version: int | None, if_match: list[str] | None) -> Base | None:
    """As in RFC 9110, any tag of a list may match, and a weak one never does."""
    named = _versions_in(",".join(if_match)) if if_match else None
    if base_version is None:
        return Base(named) if if_match else None
    if named is not None and base_version not in named:
        raise _refusal("Should name the same version as base_version")
    return Base(frozenset({base_version}))


def _versions_in(header: str) -> frozenset[int] | None:
    if header == "*":
        return None
    if not _TAGS.fullmatch(header):
        raise _refusal('Should be * or a list of ETags, such as "3"')
    return frozenset(int(match[1]) for tag in re.findall(_TAG, header) if (match := _VERSION.fullmatch(tag)))


def _refusal(detail: str) -> Refusal:
    return Invalid.fields("invalid_request", [FieldError(parameter="If-Match", detail=detail)])

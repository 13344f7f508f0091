"""A version's number is its ETag, and If-Match is another way to give `base_version`."""

import re
from typing import Annotated

from fastapi import Header, Response

from edgewise.models.common import FieldError
from edgewise_platform.refusals import Invalid

IfMatch = Annotated[str | None, Header(description='The ETag of the base version, as in "3"')]


def set_etag(response: Response, version: int) -> None:
    response.headers["ETag"] = f'"{version}"'


def base_of(base_version: int | None, if_match: str | None) -> int | None:
    if if_match is None or if_match == "*":
        return base_version
    match = re.fullmatch(r'(?:W/)?"?([1-9][0-9]{0,8})"?', if_match)
    if match and base_version in (None, int(match[1])):
        return int(match[1])
    detail = "Should name the same version as base_version" if match else 'Should be one ETag, such as "3"'
    raise Invalid.fields("invalid_request", [FieldError(parameter="If-Match", detail=detail)])

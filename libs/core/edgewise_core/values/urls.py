"""The addresses that Edgewise can be asked to call."""

from typing import Annotated, TypeAlias

from pydantic import AfterValidator, StringConstraints
from pydantic_core import Url


def _check(text: str) -> str:
    try:
        is_web = text.isprintable() and text.lower().startswith(("http://", "https://")) and Url(text).host
    except ValueError:
        is_web = False
    if not is_web:
        raise ValueError("Should be a URL that starts with http:// or https://")
    return text


WebUrl: TypeAlias = Annotated[str, StringConstraints(max_length=2000), AfterValidator(_check)]

"""How an operation of an OpenAPI document is called: all of the document that a run needs."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from edgewise_core.nodes.declaration import Config
from edgewise_core.values.model import Model, Name, is_empty, is_none, matching
from edgewise_core.values.urls import WebUrl

ApiName: TypeAlias = Annotated[
    str,
    matching(
        r"^[A-Za-z][A-Za-z0-9_-]{0,39}$",
        "An API's name has up to 40 letters (a to z), digits, underscores and hyphens, a letter first",
    ),
]
Method: TypeAlias = Literal["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"]
Location: TypeAlias = Literal["path", "query", "header", "cookie"]
Style: TypeAlias = Literal[
    "simple", "label", "matrix", "form", "spaceDelimited", "pipeDelimited", "deepObject"
]

BODY = "body"
ERROR_BODY = "error_body"
HAS_MORE = "has_more"
MOST_PAGES = 1000


class Parameter(Model):
    name: Name
    location: Location = "query"
    style: Style = "form"
    explode: bool = True
    allow_reserved: bool = Field(default=False, exclude_if=is_empty)
    is_json: bool = Field(default=False, exclude_if=is_empty)
    """Its value is sent as JSON text."""


class RequestBody(Model):
    format: Literal["json", "form", "text", "multipart", "file"]
    media_type: Name
    fields: dict[str, Parameter] = Field(default_factory=dict, exclude_if=is_empty)
    """How the fields of a form are written, where the document says."""
    files: list[str] = Field(default_factory=list, exclude_if=is_empty)
    """The parts that are files."""
    part_types: dict[str, Name] = Field(default_factory=dict, exclude_if=is_empty)


class Credential(Model):
    kind: Literal["bearer", "basic", "header", "query", "cookie", "client_credentials"]
    secret: Name
    name: Name | None = Field(default=None, exclude_if=is_none)
    """Of the header, query parameter or cookie that holds a key."""
    token_url: WebUrl | None = Field(default=None, exclude_if=is_none)
    scopes: list[str] = Field(default_factory=list, exclude_if=is_empty)


class Paging(Model):
    kind: Literal["link", "url", "cursor", "last_id", "page", "offset"]
    items: list[str] = Field(default_factory=list)
    """Where a reply has its list. Empty if it is the list."""
    next: list[str] = Field(default_factory=list, exclude_if=is_empty)
    """Where a reply has the address or the cursor of the next page."""
    parameter: Name | None = Field(default=None, exclude_if=is_none)
    """The input that picks a page."""
    first: int | None = Field(default=None, exclude_if=is_none)
    """The number of the first page, if the document says."""


class ApiSettings(Model):
    """What was given with a document. The next one of its name keeps it."""

    name: ApiName
    server: WebUrl | None = Field(default=None, exclude_if=is_none)
    token_url: WebUrl | None = Field(default=None, exclude_if=is_none)
    secrets: list[str] = Field(default_factory=list, exclude_if=is_empty)


class Operation(Model):
    api: ApiSettings
    method: Method
    path: Annotated[str, matching(r"^/", "Must start with a slash", 2000)]
    parameters: dict[str, Parameter] = Field(default_factory=dict, exclude_if=is_empty)
    """By input."""
    body: RequestBody | None = Field(default=None, exclude_if=is_none)
    accept: Name | None = Field(default=None, exclude_if=is_none)
    gives_file: bool = Field(default=False, exclude_if=is_empty)
    credentials: list[Credential] = Field(default_factory=list, exclude_if=is_empty)
    paging: Paging | None = Field(default=None, exclude_if=is_none)


class OperationCall(Config):
    check_reply: bool = True
    """Fails the node if a part of the reply that the workflow reads is not of its documented type."""


class PagedCall(OperationCall):
    max_pages: int | None = Field(default=None, ge=1, le=MOST_PAGES)
    """Stops after this many pages. By default it reads them all."""

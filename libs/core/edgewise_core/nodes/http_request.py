from typing import Annotated, Literal

from pydantic import Field

from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.nodes.data.files import Encoding
from edgewise_core.nodes.declaration import Config, NodeType


class HttpRequest(Config):
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"] = "GET"
    accept_status: list[Annotated[int, Field(ge=200, le=599)] | Literal["2xx", "3xx", "4xx", "5xx"]] = Field(
        default=["2xx"], min_length=1
    )
    """Statuses such as 404, or classes such as "2xx". Any other fails the node."""
    body_format: Literal["json", "form", "text", "multipart", "file", "json_text"] = "json"
    """As JSON, a URL-encoded form, the text that it is, a form with files, or the content of one file.

    `json_text` is for a text that is meant as JSON, as a model writes it. Its slips are repaired.
    """
    reply_format: Literal["auto", "file"] = "auto"
    """With `file`, even a text becomes a file, byte for byte."""
    encoding: Encoding | None = None
    """That of the reply, such as windows-1250, for a server that names none or the wrong one."""
    follow_redirects: bool = True
    """Your headers are not passed on to another origin."""

    def accepts(self, status: int) -> bool:
        return status in self.accept_status or f"{status // 100}xx" in self.accept_status

    def summary(self) -> str:
        return f"Sends a {self.method} request."


HTTP_REQUEST = NodeType(
    "http_request",
    "HTTP request",
    "Calls a web address.",
    "step",
    HttpRequest,
    Ports(
        inputs={
            "url": Port(type="string", required=True, description="Address to call"),
            "query": Port(type="object", description="Parameters to add to it; a list repeats one"),
            "headers": Port(type="object", description="Headers to send"),
            "body": Port(description="What to send"),
            "bearer_token": Port(type="string", description="Sent as Authorization: Bearer"),
            "basic_auth": Port(type="object", description="A username and a password"),
        },
        outputs={
            "status_code": Port(
                type={"type": "integer", "examples": [200]}, description="Status of the reply"
            ),
            "body": Port(
                description="The reply: parsed if it is JSON, a file if it is binary, otherwise text"
            ),
            "headers": Port(type="object", description="Headers of the reply, by their lower-case names"),
        },
    ),
)

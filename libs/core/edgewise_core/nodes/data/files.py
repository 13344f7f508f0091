"""Nodes that take files. In a run, a file is an object with a `file_id`, or that id alone."""

from typing import Annotated

from pydantic import Field

from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.nodes.declaration import Config, NodeType
from edgewise_core.values import JsonObject
from edgewise_core.values.model import matching

DEFAULT_LINK_SECONDS = 3600
LONGEST_LINK_SECONDS = 30 * 24 * 3600

_FILES: JsonObject = {"type": ["object", "string", "array"], "items": {"type": ["object", "string"]}}
_TEXTS: JsonObject = {"type": "array", "items": {"type": "string"}}


Encoding = Annotated[
    str, matching(r"^[A-Za-z0-9][A-Za-z0-9_.:-]{0,39}$", "Must name an encoding, such as windows-1250")
]


class Extracting(Config):
    encoding: Encoding | None = None
    """That of text, HTML and CSV, such as windows-1250. By default it is told from the file."""


class Linking(Config):
    expires_in: int = Field(default=DEFAULT_LINK_SECONDS, ge=1, le=LONGEST_LINK_SECONDS)
    """For how many seconds a link works."""


FILE_TO_URL = NodeType(
    "file_to_url",
    "File to URL",
    "Makes a signed link that expires for each input, which is a file or a list of files. "
    "Each output has the name of its input.",
    "step",
    Linking,
    takes_any_input=True,
    gives_any_output=True,
    file_inputs=None,
)
DOCUMENT_EXTRACTOR = NodeType(
    "document_extractor",
    "Document extractor",
    "Reads the text of documents: plain text, Markdown, HTML, CSV, PDF, DOCX or XLSX.",
    "step",
    Extracting,
    ports=Ports(
        inputs={"file": Port(type=_FILES, required=True, description="The document, or a list of them")},
        outputs={
            "text": Port(
                type="string", description="The text of all the documents, with a blank line between"
            ),
            "texts": Port(type=_TEXTS, description="The text of each document"),
            "documents": Port(
                type={"type": "array", "items": {"type": "object"}},
                description="The name, format, title, pages and encoding of each document",
            ),
        },
    ),
    file_inputs=("file",),
)

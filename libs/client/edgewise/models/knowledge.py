"""Knowledge bases: documents that workflows can look things up in."""

from typing import Literal, Self, TypeAlias
from uuid import UUID

from pydantic import Field, model_validator

from edgewise.models.common import Body, Notice, Prose, Reply, Timestamp, Title, example
from edgewise_core.values.model import WorkflowId

SearchMode: TypeAlias = Literal["hybrid", "vector", "fulltext"]


class KnowledgeBaseRequest(Body):
    model_config = example({"id": "handbook", "name": "Lending handbook"})

    id: WorkflowId | None = None
    """Up to 64 letters, digits, `_` and `-`. Made up if left out."""
    name: Title
    description: Prose = ""
    chunk_size: int = Field(default=800, ge=100, le=8000)
    """The most characters in a passage."""
    chunk_overlap: int | None = Field(default=None, ge=0)
    """The most characters that two passages share. By default an eighth of `chunk_size`."""

    @model_validator(mode="after")
    def _check_overlap(self) -> Self:
        if (self.chunk_overlap or 0) > self.chunk_size // 2:
            raise ValueError("chunk_overlap may be at most half of chunk_size")
        return self


class KnowledgeBase(Reply):
    id: str
    name: str
    description: str
    chunk_size: int
    chunk_overlap: int
    document_count: int
    created_at: Timestamp
    created_by: str


class Document(Reply):
    id: UUID
    knowledge_base_id: str
    name: str
    format: str
    characters: int
    chunk_count: int
    is_embedded: bool
    """Until it is, some of its passages are found only by their words."""
    created_at: Timestamp
    created_by: str


class KnowledgeQuery(Body):
    model_config = example({"query": "how much may a first-time buyer borrow", "top_k": 3})

    query: Prose = Field(min_length=1)
    top_k: int = Field(default=5, ge=1, le=100)
    mode: SearchMode = "hybrid"
    threshold: float = Field(default=0, ge=0, le=1)
    """Leaves out passages with a lower score."""


class Passage(Reply):
    content: str
    score: float
    """From 0 to 1."""
    knowledge_base_id: str
    document_id: UUID
    document_name: str
    chunk_index: int


class Passages(Reply):
    results: list[Passage]
    warnings: list[Notice] = Field(default_factory=list)

from typing import Literal

from pydantic import Field

from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.nodes.declaration import Config, NodeType
from edgewise_core.values.model import Name


class Retrieval(Config):
    knowledge_base_ids: list[Name] = Field(min_length=1, max_length=20)
    """Where to search. The passages of several are ranked together."""
    mode: Literal["hybrid", "vector", "fulltext"] = "hybrid"
    """By meaning (`vector`), by words (`fulltext`), or by both."""
    top_k: int = Field(default=5, ge=1, le=100)
    """How many passages to give at most."""
    threshold: float = Field(default=0.0, ge=0, le=1)
    """The least score that a passage must have."""

    def summary(self) -> str:
        return f"Searches the knowledge in {', '.join(self.knowledge_base_ids)}."


KNOWLEDGE_RETRIEVAL = NodeType(
    "knowledge_retrieval",
    "Knowledge retrieval",
    "Finds the passages of knowledge bases that best answer a query.",
    "step",
    Retrieval,
    Ports(
        inputs={"query": Port(type="string", required=True, description="What to look for")},
        outputs={
            "results": Port(
                type={"type": "array", "items": {"type": "object"}},
                description="The passages, best first, each with its content, score and document",
            ),
            "context": Port(type="string", description="Their text, ready for a prompt"),
            "total_found": Port(type="integer", description="How many passages there are"),
        },
    ),
    reveals_inputs=True,
)

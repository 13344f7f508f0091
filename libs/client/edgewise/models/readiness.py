"""What keeps a workflow from running here, and the mapping of what an imported file did not bring along."""

from typing import Literal, Self

from pydantic import Field, model_validator

from edgewise.models.common import Reply, example
from edgewise.models.workflows import Authorship, Saved
from edgewise_core.values.model import Name
from edgewise_core.values.urls import WebUrl


class Obstacle(Reply):
    workflow_id: str
    """The workflow itself, or one that it calls."""
    node_id: str | None
    code: str
    message: str
    is_missing: bool
    """Something must be supplied, such as a tool or a secret. Otherwise the workflow must be changed."""


class Readiness(Reply):
    model_config = example({"workflow_id": "support", "version": 1, "state": "runs", "obstacles": []})

    workflow_id: str
    version: int
    state: Literal["runs", "needs_mapping", "needs_fixing"]
    obstacles: list[Obstacle]

    @classmethod
    def of(cls, workflow_id: str, version: int, obstacles: list[Obstacle]) -> Self:
        only_lacks = all(each.is_missing for each in obstacles)
        return cls(
            workflow_id=workflow_id,
            version=version,
            state="runs" if not obstacles else "needs_mapping" if only_lacks else "needs_fixing",
            obstacles=obstacles,
        )


class MappingRequest(Authorship):
    """Give one of `activity`, `mcp_url` and `knowledge_base_ids`."""

    model_config = example({"name": "ddgo_search", "activity": "search.find", "arguments": {"query": "q"}})

    name: Name
    """A tool or a data set, wherever the workflow uses it. Or the id of one node."""
    activity: Name | None = None
    """A type from the catalog: an activity, or an operation of an API."""
    mcp_url: WebUrl | None = None
    mcp_tool: Name | None = None
    """The server's name for the tool. By default, the name that it had."""
    mcp_secret: Name | None = None
    """The secret that holds the server's bearer token."""
    knowledge_base_ids: list[Name] = Field(default_factory=list, max_length=20)
    arguments: dict[Name, Name | None] = Field(default_factory=dict)
    """New names for arguments, such as `q` or `body.q`. Null leaves one out."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(map(bool, (self.activity, self.mcp_url, self.knowledge_base_ids))) != 1:
            raise ValueError("Name one thing to map it to: an activity, an MCP server or knowledge bases")
        if (self.mcp_tool or self.mcp_secret) and not self.mcp_url:
            raise ValueError("An MCP tool or secret needs the address of its server")
        return self


class Mapped(Saved):
    node_ids: list[str]
    """Those that were changed."""
    left_out: list[str]
    """The fixed settings of the old tool that the new one does not take."""

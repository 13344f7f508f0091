"""Nodes that ask a model, and the tools that a model can use."""

from edgewise_core.canvas import Node
from edgewise_core.nodes.models.agent import AGENT
from edgewise_core.nodes.models.choices import DECISION, QUESTION_CLASSIFIER
from edgewise_core.nodes.models.extractor import PARAMETER_EXTRACTOR
from edgewise_core.nodes.models.llm import LLM
from edgewise_core.nodes.models.media import MEDIA_GENERATION
from edgewise_core.nodes.models.tool import TOOL
from edgewise_core.values.model import is_name

MODEL_TYPES = (LLM, QUESTION_CLASSIFIER, DECISION, PARAMETER_EXTRACTOR, AGENT, TOOL, MEDIA_GENERATION)


def tool_types(node: Node) -> set[str]:
    """The catalog types that a node calls as tools. Its settings are as stored, and may be incomplete."""
    sources = {TOOL.name: [node.config], AGENT.name: node.config.get("tools")}.get(node.type)
    named = (
        (each.get("activity") for each in sources if isinstance(each, dict))
        if isinstance(sources, list)
        else ()
    )
    return {name for name in named if isinstance(name, str) and is_name(name)}

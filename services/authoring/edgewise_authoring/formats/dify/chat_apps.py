"""Dify's chatbots, agents and text generators. They have no graph, so each is drawn as a chat flow first."""

import re
from itertools import pairwise

from pydantic import Field

from edgewise.formats.building import given, validated
from edgewise_authoring.formats.dify.model_nodes import Message
from edgewise_authoring.formats.dify.records import App, Record, Text
from edgewise_core.values import Json, JsonObject

_VARIABLE = re.compile(r"\{\{([A-Za-z_]\w{0,29}|#query#)\}\}")
_CONTEXT, _QUERY = "{{#context#}}", "{{#sys.query#}}"
_WITH_CONTEXT = (
    f"Answer from this material. If it does not hold the answer, say so.\n<context>\n{_CONTEXT}\n</context>"
)
_APART = 300


class Switch(Record):
    enabled: bool = False


class Uploads(Switch):
    image: Switch = Switch()


class Tool(Record):
    enabled: bool = True
    tool_parameters: JsonObject = Field(default_factory=dict)


class AgentMode(Switch):
    max_iteration: int = 0
    tools: list[Tool] = Field(default_factory=list)


class DataSet(Switch):
    id: Text = ""


class Listed(Record):
    dataset: DataSet = DataSet()


class DataSets(Record):
    datasets: list[Listed] = Field(default_factory=list)


class Retrieval(Record):
    datasets: DataSets = DataSets()
    top_k: int | None = None


class ChatPrompt(Record):
    prompt: list[Message] = Field(default_factory=list)


class CompletionPrompt(Record):
    prompt: Message = Message()


class ModelConfig(Record):
    model: JsonObject
    pre_prompt: Text = ""
    prompt_type: Text = "simple"
    chat_prompt_config: ChatPrompt = ChatPrompt()
    completion_prompt_config: CompletionPrompt = CompletionPrompt()
    user_input_form: list[dict[str, JsonObject]] = Field(default_factory=list)
    agent_mode: AgentMode = AgentMode()
    dataset_configs: Retrieval = Retrieval()
    dataset_query_variable: Text = ""
    file_upload: Uploads = Uploads()

    @property
    def form(self) -> list[JsonObject]:
        return [field | {"type": kind} for each in self.user_input_form for kind, field in each.items()]

    @property
    def data_sets(self) -> list[str]:
        return [each.dataset.id for each in self.dataset_configs.datasets.datasets if each.dataset.enabled]

    def messages(self, *, is_chat: bool) -> list[JsonObject]:
        """With their variables written as a workflow has them."""
        if self.prompt_type == "advanced":
            written = self.chat_prompt_config.prompt or [self.completion_prompt_config.prompt]
        else:
            texts = filter(None, [self.pre_prompt, _WITH_CONTEXT * bool(self.data_sets)])
            written = [Message(role="system" if is_chat else "user", text="\n".join(texts))]
        known = {field.get("variable"): f"{{{{#start.{field.get('variable')}#}}}}" for field in self.form}
        known["#query#"] = _QUERY
        return [
            {"role": each.role, "text": _VARIABLE.sub(lambda found: known.get(found[1], found[0]), each.text)}
            for each in written
        ]


def as_workflow(document: JsonObject) -> JsonObject:
    mode = validated(App, document.get("app"), ["app"]).mode
    config, is_chat = validated(ModelConfig, document["model_config"], ["model_config"]), mode != "completion"
    steps: dict[str, JsonObject] = {"start": {"type": "start", "title": "Start", "variables": config.form}}
    if config.data_sets:
        steps["knowledge"] = {
            "type": "knowledge-retrieval",
            "title": "Knowledge",
            "dataset_ids": config.data_sets,
            "query_variable_selector": ["sys", "query"]
            if is_chat
            else ["start", config.dataset_query_variable],
            "multiple_retrieval_config": given(top_k=config.dataset_configs.top_k),
        }
    has_tools = mode == "agent-chat" and any(tool.enabled for tool in config.agent_mode.tools)
    name = "agent" if has_tools else "llm"
    steps[name] = (_agent(config) if has_tools else _llm(config, is_chat=is_chat)) | {
        "type": name,
        "title": "Agent" if has_tools else "Model",
        "memory": {"enabled": is_chat},
        "vision": {"enabled": config.file_upload.enabled or config.file_upload.image.enabled},
    }
    steps["answer"] = {"type": "answer", "title": "Answer", "answer": f"{{{{#{name}.text#}}}}"}
    graph = {
        "nodes": [
            {"id": node_id, "data": data, "position": {"x": index * _APART, "y": 0}}
            for index, (node_id, data) in enumerate(steps.items())
        ],
        "edges": [{"source": one, "target": other} for one, other in pairwise(steps)],
    }
    return {
        "app": document["app"] | {"mode": "advanced-chat" if is_chat else "workflow"},
        "workflow": {"graph": graph, "features": config.model_extra},
    }


def _llm(config: ModelConfig, *, is_chat: bool) -> JsonObject:
    return {
        "model": config.model,
        "prompt_template": config.messages(is_chat=is_chat),
        "context": {"enabled": bool(config.data_sets), "variable_selector": ["knowledge", "result"]},
    }


def _agent(config: ModelConfig) -> JsonObject:
    instruction = "\n".join(each["text"] for each in config.messages(is_chat=True))
    parameters: dict[str, Json] = {
        "model": config.model,
        "instruction": instruction.replace(_CONTEXT, "{{#knowledge.context#}}" * bool(config.data_sets)),
        "query": _QUERY,
        "maximum_iterations": config.agent_mode.max_iteration,
        # What the model sets is blank in the file.
        "tools": [
            tool.model_dump() | {"settings": {name: {"value": v} for name, v in tool.tool_parameters.items()}}
            for tool in config.agent_mode.tools
        ],
    }
    return {"agent_parameters": {name: {"type": "constant", "value": v} for name, v in parameters.items()}}

"""Which settings each of Clouisle's node types has, and where a node keeps them."""

from pydantic import ValidationError
from pydantic.alias_generators import to_camel

from edgewise.models.common import FieldError
from edgewise_authoring.formats.clouisle import branching, calling_nodes, data_nodes, flow_nodes, model_nodes
from edgewise_authoring.formats.clouisle.records import Box
from edgewise_authoring.formats.clouisle.step import Settings
from edgewise_core.values.model import faults
from edgewise_core.values.paths import MISSING, Part, follow, pointer
from edgewise_platform.refusals import Invalid

_SETTINGS: dict[str, type[Settings]] = {
    "user_input": flow_nodes.UserInput,
    "start": flow_nodes.UserInput,
    "trigger": flow_nodes.Trigger,
    "comment": flow_nodes.Comment,
    "iteration": flow_nodes.Iteration,
    "iteration_start": Settings,
    "iteration_exit": flow_nodes.Exit,
    "loop": flow_nodes.Loop,
    "loop_start": Settings,
    "loop_exit": flow_nodes.Exit,
    "sub_workflow": flow_nodes.SubWorkflow,
    "pause": flow_nodes.Pause,
    "answer": flow_nodes.Answer,
    "condition": branching.Condition,
    "code": data_nodes.Code,
    "template": data_nodes.Template,
    "variable_aggregator": data_nodes.VariableAggregator,
    "variable_assignment": data_nodes.VariableAssignment,
    "file_to_url": data_nodes.FileToUrl,
    "document_extractor": data_nodes.DocumentExtractor,
    "knowledge_retrieval": data_nodes.KnowledgeRetrieval,
    "llm": model_nodes.Llm,
    "decision": model_nodes.Decision,
    "question_classifier": model_nodes.QuestionClassifier,
    "parameter_extractor": model_nodes.ParameterExtractor,
    "media_generation": model_nodes.MediaGeneration,
    "http_request": calling_nodes.HttpRequest,
    "tool": calling_nodes.Tool,
}
_ELSEWHERE: dict[str, list[tuple[str, ...]]] = {
    "user_input": [("parameters",)],
    "trigger": [("parameters",)],
    "condition": [("branches",)],
    "comment": [("content",)],
    "answer": [("config", "answerTemplate")],
}
"""The places in a node's data of the settings that are not with the others."""


def settings_of(box: Box, at: list[Part]) -> Settings:
    own = f"{to_camel(box.kind)}Config"
    key = own if box.data.get(own) else "config"
    fields, places = box.data.get(key) or {}, {}
    if isinstance(fields, dict):
        for *holder, name in _ELSEWHERE.get(box.kind, ()):
            if (found := follow(box.data, [*holder, name])) is not MISSING and found:
                fields, places[name] = fields | {name: found}, holder
    try:
        return _SETTINGS.get(box.kind, calling_nodes.External).model_validate(fields)
    except ValidationError as error:
        errors = []
        for inner, why in faults(error.errors()):
            holder = places.get(str(inner[0]), [key]) if inner else [key]
            errors.append(FieldError(pointer=pointer([*at, "data", *holder, *inner]), detail=why))
        raise Invalid.fields("invalid_file", errors) from None

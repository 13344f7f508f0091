"""Which settings each of Dify's node types has."""

from edgewise.formats.building import validated
from edgewise_authoring.formats.dify import branching, data_nodes, external, flow_nodes, model_nodes
from edgewise_authoring.formats.dify.agents import Agent
from edgewise_authoring.formats.dify.http_request import HttpRequest
from edgewise_authoring.formats.dify.records import Box
from edgewise_authoring.formats.dify.step import Settings

_SETTINGS: dict[str, type[Settings]] = {
    "": flow_nodes.Note,
    "start": flow_nodes.Start,
    "trigger-schedule": flow_nodes.Trigger,
    "trigger-webhook": flow_nodes.Trigger,
    "trigger-plugin": flow_nodes.Trigger,
    "end": flow_nodes.End,
    "answer": flow_nodes.Answer,
    "iteration": flow_nodes.Iteration,
    "iteration-start": Settings,
    "loop": flow_nodes.Loop,
    "loop-start": Settings,
    "loop-end": flow_nodes.LoopEnd,
    "if-else": branching.IfElse,
    "code": data_nodes.Code,
    "template-transform": data_nodes.Template,
    "variable-aggregator": data_nodes.Aggregator,
    "variable-assigner": data_nodes.Aggregator,  # its old name
    "assigner": data_nodes.Assigner,
    "list-operator": data_nodes.ListOperator,
    "document-extractor": data_nodes.DocumentExtractor,
    "llm": model_nodes.Llm,
    "question-classifier": model_nodes.QuestionClassifier,
    "parameter-extractor": model_nodes.ParameterExtractor,
    "http-request": HttpRequest,
    "tool": external.Tool,
    "knowledge-retrieval": external.KnowledgeRetrieval,
}


def settings_of(box: Box, index: int) -> Settings:
    at = ("workflow", "graph", "nodes", index, "data")
    if box.kind == "agent" and (fields := Agent.unwrapped(box.data)):
        return validated(Agent, fields, at)
    return validated(_SETTINGS.get(box.kind, external.External), box.data, at)

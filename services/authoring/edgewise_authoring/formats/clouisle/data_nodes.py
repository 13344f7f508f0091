"""Code, templates, variables, files and knowledge."""

from pydantic import Field

from edgewise_authoring.formats.clouisle.literals import typed
from edgewise_authoring.formats.clouisle.names import Offer
from edgewise_authoring.formats.clouisle.records import Mapping, Record, Text, either
from edgewise_authoring.formats.clouisle.step import Settings, Step, joined, offering
from edgewise_core.nodes.data.code import LONGEST_SOURCE
from edgewise_core.nodes.data.code_checks import doubts_about
from edgewise_core.values import Json, JsonObject


class Code(Settings):
    language: Text = "python"
    code: Text = Field(default="", max_length=LONGEST_SOURCE)
    inputs: list[Mapping] = Field(default_factory=list)
    outputs: Json = None

    def offer(self, _node_id: str) -> Offer:
        return Offer(gives_any=True)

    def translate(self, step: Step) -> JsonObject:
        config = {"language": self.language, "source": self.code}
        if (
            self.language == "python"
            and len({doubts_about(self.code, "python", r) for r in ("sandbox", "cpython")}) > 1
        ):
            config["runtime"] = "cpython"  # it uses what only full Python has
        return {"type": "code", "config": config, "inputs": step.mapped(self.inputs)}


class Template(Settings):
    template: Text = ""
    inputs: list[Mapping] = Field(default_factory=list)
    output_variable: Text = ""

    def offer(self, node_id: str) -> Offer:
        return offering(node_id, "output", renamed={self.output_variable: ("output",)})

    def translate(self, step: Step) -> JsonObject:
        config = {"source": self.template, "trim_blocks": True, "on_missing": "empty"}
        return {"type": "template", "config": config, "inputs": step.mapped(self.inputs)}


class _Aggregated(Record):
    id: Text = ""
    source_variable: Text = ""
    target_key: Text = ""


class VariableAggregator(Settings):
    mode: Text = "array"
    variables: list[_Aggregated] = Field(default_factory=list)
    separator: Text = ""
    output_variable: Text = ""

    def offer(self, node_id: str) -> Offer:
        return offering(node_id, "result", renamed={self.output_variable: ("result",)})

    def translate(self, step: Step) -> JsonObject:
        keyed = [
            (each.target_key or each.id, step.variable(each.source_variable).expression)
            for each in self.variables
        ]
        values = (
            {"object": dict(keyed)} if self.mode == "object" else {"array": [value for _, value in keyed]}
        )
        config = {"mode": self.mode} | ({"separator": self.separator} if self.mode == "concat" else {})
        return {"type": "variable_aggregator", "config": config, "inputs": {"values": values}}


class _Assigned(Record):
    target_variable: Text = ""
    operation: Text = "overwrite"
    variable_ref: Json = None
    constant_value: Json = None

    def translate(self, step: Step) -> JsonObject:
        target = step.work.names.target(self.target_variable, step.id)
        if self.operation == "clear":
            value = {"value": None}
        elif self.operation == "set" or self.variable_ref is None:
            wanted = step.work.names.types.get(target)
            spelt = typed(self.constant_value, wanted) if wanted else None
            value = {"value": self.constant_value if spelt is None else spelt}
        else:
            value = step.variable(self.variable_ref).expression
        operation = {"append": "combine", "overwrite": "set", "clear": "set"}.get(
            self.operation, self.operation
        )
        return {"target": {"path": str(target)}, "operation": operation, "value": value}


class VariableAssignment(Settings):
    assignments: list[_Assigned] = Field(default_factory=list)

    @property
    def targets(self) -> list[str]:
        return [each.target_variable for each in self.assignments if each.target_variable]

    def translate(self, step: Step) -> JsonObject:
        assignments = [each.translate(step) for each in self.assignments if each.target_variable]
        if not assignments:
            return super().translate(step)
        return {"type": "variable_assignment", "config": {"assignments": assignments}}


class FileToUrl(Settings):
    inputs: list[Mapping] = Field(default_factory=list)
    ensure_absolute: bool = True

    def offer(self, node_id: str) -> Offer:
        return offering(node_id, *(each.name for each in self.inputs))

    def translate(self, step: Step) -> JsonObject:
        return {"type": "file_to_url", "inputs": step.mapped(self.inputs)}


class DocumentExtractor(Settings):
    source: Text = either("inputVariable", "sourceVariable")

    def offer(self, node_id: str) -> Offer:
        return offering(node_id, renamed={"content": ("text",), "metadata": ("documents", 0)})

    def translate(self, step: Step) -> JsonObject:
        return {"type": "document_extractor", "inputs": {"file": step.variable(self.source).expression}}


class KnowledgeRetrieval(Settings):
    knowledge_base_id: Text = ""
    knowledge_base_name: Text = ""
    query_source: Text = "variable"
    query_variable_ref: Text = ""
    query_constant_value: Text = ""
    search_mode: Text = "hybrid"
    top_k: int = 5
    threshold: float = 0
    output_variable: Text = ""

    def offer(self, node_id: str) -> Offer:
        return offering(
            node_id,
            "results",
            "context",
            renamed={self.output_variable: ("results",), "totalFound": ("total_found",)},
        )

    def translate(self, step: Step) -> JsonObject:
        known_as = f" ({self.knowledge_base_name})" if self.knowledge_base_name else ""
        remedy = f"Make one with the id {self.knowledge_base_id!r}."
        step.lose("needs_mapping", f"The knowledge base{known_as} is not in the file. {remedy}")
        is_constant = self.query_source == "constant"
        query = (
            {"value": self.query_constant_value}
            if is_constant
            else joined([step.variable(self.query_variable_ref)])
        )
        config = {"knowledge_base_ids": [self.knowledge_base_id], "mode": self.search_mode}
        return {
            "type": "knowledge_retrieval",
            "config": config | {"top_k": self.top_k, "threshold": self.threshold},
            "inputs": {"query": query},
            "retry": {"max_attempts": 3},
        }

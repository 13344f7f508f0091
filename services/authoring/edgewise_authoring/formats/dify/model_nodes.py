"""The nodes that ask a model."""

from collections.abc import Sequence
from itertools import takewhile
from typing import ClassVar

from pydantic import Field

from edgewise.formats.building import given, path_of
from edgewise_authoring.formats.dify.records import Binding, Id, Record, Selector, Text
from edgewise_authoring.formats.dify.step import Output, Settings, Step, output_at
from edgewise_authoring.formats.dify.values import Value, empty_value, schema_of
from edgewise_core.values import JsonObject
from edgewise_core.values.model import is_name
from edgewise_core.values.paths import Path

_PARAMETERS = {
    "temperature": "temperature",
    "top_p": "top_p",
    "seed": "seed",
    "max_tokens": "max_tokens",
    "max_new_tokens": "max_tokens",
    "max_output_tokens": "max_tokens",
    "max_completion_tokens": "max_tokens",
    "num_predict": "max_tokens",
}
_PASSED_ON = ("frequency_penalty", "presence_penalty", "reasoning_effort")
_QUERY = "{{#sys.query#}}"


class Model(Record):
    name: Text = ""
    completion_params: JsonObject = Field(default_factory=dict)

    def config(self, step: Step, *also_read: str) -> JsonObject:
        config = given(model=self.name if is_name(self.name) else None)
        for name, value in sorted(given(**self.completion_params).items()):
            if name in _PARAMETERS:
                config[_PARAMETERS[name]] = value
            elif value and name in _PASSED_ON:
                config.setdefault("extra", {})[name] = value
            elif value and name not in also_read:
                step.lose("setting_ignored", f"The model's parameter {name} is not kept.")
        return config


class Window(Record):
    enabled: bool = False
    size: int = 0


class Memory(Record):
    enabled: bool = True
    window: Window = Window()
    query_prompt_template: Text = _QUERY

    def messages(self, step: Step) -> JsonObject:
        """Those of the conversation's earlier turns, of which each has two."""
        kept = {"path": str(step.work.variables.added("memory"))}
        if not (self.window.enabled and self.window.size > 0):
            return kept
        latest = {
            "name": "messages",
            "type": "array",
            "json_path": f"$[-{2 * self.window.size}:]",
            "default": [],
        }
        config = {"method": "json_path", "parameters": [latest]}
        return path_of(
            "nodes", step.put_before("window", "parameter_extractor", config, {"source": kept}), "messages"
        )


class Choice(Record):
    """Of a variable, which may be switched off."""

    enabled: bool = False
    variable_selector: Selector = Field(default_factory=list)


class Vision(Record):
    enabled: bool = False
    configs: Choice = Choice()


class AsksModel(Settings):
    model: Model = Model()
    vision: Vision = Vision()

    def images(self, step: Step) -> JsonObject | None:
        selector = self.vision.configs.variable_selector or ["sys", "files"]
        return step.read(selector).expression if self.vision.enabled else None


class Message(Record):
    role: Text = "user"
    text: Text = ""
    edition_type: Text = "basic"
    jinja2_text: Text = ""


class PromptConfig(Record):
    jinja2_variables: list[Binding] = Field(default_factory=list)


class Structure(Record):
    json_schema: JsonObject | None = Field(default=None, alias="schema")


class Llm(AsksModel):
    prompt_template: list[Message] | Message = Field(default_factory=list)
    """A completion model has one text."""
    prompt_config: PromptConfig = PromptConfig()
    context: Choice = Choice()
    memory: Memory | None = None
    structured_output_enabled: bool = False
    structured_output: Structure = Structure()

    renamed: ClassVar[dict[str, str]] = {
        "text": "response",
        "structured_output": "data",
        "reasoning_content": "reasoning",
        "usage": "usage",
        "finish_reason": "finish_reason",
    }
    unimportant = ("reasoning_format",)

    def translate(self, step: Step) -> JsonObject:
        parameters = self.model.completion_params
        config = self.model.config(step, "stop", "response_format") | given(
            stop=parameters.get("stop"),
            response_format="json" if parameters.get("response_format") in ("json_object", "JSON") else None,
            json_schema=self.structured_output.json_schema if self.structured_output_enabled else None,
        )
        return {
            "type": "llm",
            "config": config,
            "inputs": self._prompts(step) | given(images=self.images(step)),
        }

    def _prompts(self, step: Step) -> JsonObject:
        is_chat_model = isinstance(self.prompt_template, list)
        written = self.prompt_template if isinstance(self.prompt_template, list) else [self.prompt_template]
        messages = [each for each in written if each.text or each.jinja2_text]
        memory = self.memory if self.memory and self.memory.enabled and step.work.variables.is_chat else None
        if memory and is_chat_model:
            messages.append(Message(text=memory.query_prompt_template))
        prompt = messages.pop() if messages and messages[-1].role == "user" else Message()
        system = list(takewhile(lambda each: each.role == "system", messages[:1]))
        earlier = [
            {"object": {"role": {"value": each.role}, "content": self._text(step, each)}}
            for each in messages[len(system) :]
        ]
        history = {"array": earlier} if earlier else None
        if memory:
            remembered = memory.messages(step)
            both = {"array": [*earlier, remembered]}
            history = step.aggregated("history", both, mode="array", flatten=True) if earlier else remembered
        return given(
            system=system and self._text(step, system[0]), history=history, prompt=self._text(step, prompt)
        )

    def _text(self, step: Step, message: Message) -> JsonObject:
        if message.edition_type != "jinja2":
            return step.text(message.text, lambda selector: self._read(step, selector))
        inputs = step.bound(self.prompt_config.jinja2_variables)
        config = {"source": message.jinja2_text, "on_missing": "empty"}
        return path_of("nodes", step.put_before(message.role, "template", config, inputs), "output")

    def _read(self, step: Step, selector: list[str]) -> Value:
        """Files and earlier turns reach the model by their own inputs, and not as a part of the text."""
        if selector == ["context"]:
            selector = self.context.variable_selector if self.context.enabled else []
            found = step.locate(selector) if selector[1:] == ["result"] else None
            if isinstance(found, Output) and found.path == Path.of("nodes", selector[0], "results"):
                selector = [selector[0], "context"]
        return step.read_printed([] if selector == ["histories"] else selector)


class Category(Record):
    id: Id
    name: Text = ""


class QuestionClassifier(AsksModel):
    query_variable_selector: Selector = Field(default_factory=list)
    classes: list[Category] = Field(default_factory=list)
    instruction: Text = ""

    renamed: ClassVar[dict[str, str]] = {"class_name": "label", "class_id": "category", "usage": "usage"}

    def handles(self) -> list[str]:
        return [each.id for each in self.classes]

    def translate(self, step: Step) -> JsonObject:
        categories, labels = [], set(self.handles())
        for each in self.classes:
            label = " ".join(each.name.split())[:255]
            label = label if is_name(label) and label not in labels else ""
            labels.add(label)
            categories.append(
                given(outcome=each.id, label=label, description="" if label == each.name else each.name)
            )
        config = {"categories": categories}
        inputs = given(
            text=step.joined([step.read(self.query_variable_selector)]),
            instructions=self.instruction and step.text(self.instruction),
            images=self.images(step),
        )
        return {"type": "question_classifier", "config": self.model.config(step) | config, "inputs": inputs}


class Parameter(Record):
    name: Id
    type: Text = "string"
    description: Text = ""
    options: list[Text] = Field(default_factory=list)

    def declared(self) -> JsonObject:
        """One that is not found is empty, even if Dify calls it required."""
        schema = dict(schema_of(self.type))
        kind = schema.pop("type", "any")
        schema |= given(enum=self.options and [*self.options, ""]) if kind == "string" else {}
        described = given(description=self.description, json_schema=schema)
        return {"name": self.name, "type": kind, "default": empty_value(self.type)} | described


class ParameterExtractor(AsksModel):
    query: Selector = Field(default_factory=list)
    parameters: list[Parameter] = Field(default_factory=list)
    instruction: Text = ""

    unimportant = ("reasoning_mode",)

    def locate(self, node_id: str, parts: Sequence[str], reader: Step) -> Output | Value:
        if parts[0] not in ("__is_success", "__reason"):
            return output_at(node_id, *parts)
        reader.lose(
            "value_changed", f"An extraction that goes wrong fails, so {parts[0]} always shows success."
        )
        return Value.literal(1 if parts[0] == "__is_success" else None)

    def translate(self, step: Step) -> JsonObject:
        config = self.model.config(step) | {"parameters": [each.declared() for each in self.parameters]}
        inputs = given(
            source=step.joined([step.read(self.query)]),
            instructions=self.instruction and step.text(self.instruction),
            images=self.images(step),
        )
        return {"type": "parameter_extractor", "config": config, "inputs": inputs}

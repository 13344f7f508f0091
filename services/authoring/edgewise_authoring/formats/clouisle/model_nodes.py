"""The nodes that ask a model. An id that names none of the tenant's models gets the default one."""

from pydantic import Field

from edgewise.formats.building import given
from edgewise_authoring.formats.clouisle.literals import json_type, parsed, typed
from edgewise_authoring.formats.clouisle.names import Offer
from edgewise_authoring.formats.clouisle.patterns import imported
from edgewise_authoring.formats.clouisle.records import Mapping, Record, Text, Variable, either
from edgewise_authoring.formats.clouisle.step import Settings, Step, offering
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.paths import Part


class _Asking(Settings):
    model: Text = either("modelId")
    model_label: Text = either("modelName")


class Llm(_Asking):
    system_prompt: Text = ""
    user_prompt: Text = ""
    inputs: list[Mapping] = Field(default_factory=list)
    temperature: float | None = None
    max_tokens: int | None = None
    top_p: float | None = None
    streaming: bool = False
    response_format: Text = "text"
    json_schema: Json = None

    def offer(self, node_id: str) -> Offer:
        return offering(node_id, "response", "reasoning", "usage")

    def translate(self, step: Step) -> JsonObject:
        config = given(
            model=self.model,
            temperature=self.temperature,
            max_tokens=self.max_tokens,
            top_p=self.top_p,
            stream=self.streaming,
            response_format=None if self.response_format == "text" else "json",
            json_schema=parsed(self.json_schema) if self.response_format == "json_schema" else None,
        )
        context = step.mapped(self.inputs)
        inputs = given(
            system=self.system_prompt and step.text(self.system_prompt),
            prompt=step.text(self.user_prompt),
            context=context and {"object": context},
        )
        return {"type": "llm", "config": config, "inputs": inputs}


class Decision(_Asking):
    state: Text = either("stateTemplate", "inputVariable")
    instructions: Text = ""
    question_id: Text = ""
    question_type: Text = "choice"
    options: list[Text] = Field(default_factory=list)
    default_handle: Text = "default"
    confidence_threshold: float | None = None

    def offer(self, node_id: str) -> Offer:
        typed_fields = ("choice", "score", "noul", "confidence", "probabilities")
        return offering(node_id, "answer", "selected_handle", "usage", *typed_fields)

    def handles(self) -> list[str]:
        return [*(["yes", "no"] if self.question_type == "noul" else self.options), self.default_handle]

    def translate(self, step: Step) -> JsonObject:
        config = given(
            model=self.model, question_type=self.question_type, fallback=self.default_handle, may_end=True
        )
        if self.question_type != "noul":
            config |= given(options=self.options, confidence_threshold=self.confidence_threshold)
        inputs = {"state": step.value(self.state).expression, "instructions": step.text(self.instructions)}
        return {"type": "decision", "config": config, "inputs": inputs}


class _Category(Record):
    id: Text = either("id", "handle")
    name: Text = ""
    description: Text = ""


class QuestionClassifier(_Asking):
    source: Text = either("sourceVariable", "inputVariable")
    instruction: Text = ""
    categories: list[_Category] = Field(default_factory=list)
    default_category: Text = "other"

    def offer(self, node_id: str) -> Offer:
        return offering(node_id, "category", "confidence", "reasoning")

    def handles(self) -> list[str]:
        return [category.id for category in self.categories]

    def translate(self, step: Step) -> JsonObject:
        ids = self.handles()
        config = given(
            model=self.model,
            categories=[
                given(outcome=c.id, label=c.name, description=c.description) for c in self.categories
            ],
            otherwise=self.default_category if self.default_category in ids else None,
            may_end=True,
        )
        inputs = given(
            text=step.variable(self.source).expression,
            instructions=self.instruction and step.text(self.instruction),
        )
        return {"type": "question_classifier", "config": config, "inputs": inputs}


class _Parameter(Variable):
    pattern: Text = ""
    json_path: Text = ""

    def translate(self, step: Step, method: str) -> JsonObject:
        kind = json_type(self.type)
        default = None if self.default == "" else typed(self.default, kind)
        return given(
            name=self.name,
            type=kind,
            description=self.description,
            required=self.required or None,
            pattern=imported(step, self.pattern) if method == "regex" else None,
            json_path=self.json_path if method == "json_path" else None,
        ) | ({} if default is None else {"default": default})


class ParameterExtractor(_Asking):
    extraction_method: Text = "llm"
    source: Text = either("sourceVariable", "inputVariable")
    system_prompt: Text = ""
    parameters: list[_Parameter] = Field(default_factory=list)

    def offer(self, node_id: str) -> Offer:
        return offering(node_id, *(parameter.name for parameter in self.parameters))

    def translate(self, step: Step) -> JsonObject:
        method = "model" if self.extraction_method == "llm" else self.extraction_method
        config = {"method": method, "parameters": [each.translate(step, method) for each in self.parameters]}
        inputs = {"source": step.variable(self.source).expression}
        if method == "model":
            config |= given(model=self.model)
            inputs |= given(instructions=self.system_prompt and step.text(self.system_prompt))
        return {"type": "parameter_extractor", "config": config, "inputs": inputs}


class MediaGeneration(_Asking):
    mode: Text = "image"
    prompt: Text = ""
    extra_params: JsonObject = Field(default_factory=dict)
    output_variable: Text = ""
    width: int | None = None
    height: int | None = None
    num_images: int = 1
    quality: Text = ""
    duration: int = 5
    reference_image_variable: Text = ""
    start_image_variable: Text = ""

    def offer(self, node_id: str) -> Offer:
        result: tuple[Part, ...] = ("urls", 0) if self.mode == "video" else ("urls",)
        return offering(node_id, renamed={"result": result, self.output_variable: result})

    def translate(self, step: Step) -> JsonObject:
        size = f"{self.width}x{self.height}" if self.width and self.height else None
        own = (
            given(seconds=self.duration)
            if self.mode == "video"
            else given(count=self.num_images, quality=self.quality, size=size)
        )
        picture = self.start_image_variable if self.mode == "video" else self.reference_image_variable
        return {
            "type": "media_generation",
            "config": given(model=self.model, mode=self.mode, extra=self.extra_params) | own,
            "inputs": given(
                prompt=step.text(self.prompt),
                reference=picture and step.variable(picture).expression,
            ),
        }

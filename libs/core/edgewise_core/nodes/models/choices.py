"""Nodes whose outcome a model chooses."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, model_validator

from edgewise_core.canvas import ERROR
from edgewise_core.canvas.ports import Port, Ports
from edgewise_core.nodes.declaration import NodeType
from edgewise_core.nodes.models.common import IMAGES, REASONING, USAGE, Checked, refuse_repeats
from edgewise_core.values import Json, JsonObject
from edgewise_core.values.model import Model, Name

YES, NO = "yes", "no"
_FALLBACK = "default"
_MOST_OPTIONS, _MOST_LEVELS = 255, 10
_MAYBE_NUMBER = {"type": ["number", "null"]}


class Option(Model):
    outcome: Name
    label: Name | None = None
    """What the model is shown. By default, the outcome."""
    description: str = ""
    """When it applies."""

    @property
    def name(self) -> str:
        return self.label or self.outcome

    @property
    def explained(self) -> str:
        return f"{self.name}: {self.description}" if self.description else self.name


def _spelt_out(option: Json) -> Json:
    return {"outcome": option} if isinstance(option, str) else option


_Option: TypeAlias = Annotated[Option, BeforeValidator(_spelt_out, json_schema_input_type=Name | Option)]


def _renamed(option: Json, old: str, new: str) -> Json:
    """The old name stays as the label, so that the model is asked just what it was asked before."""
    fields = _spelt_out(option)
    if not isinstance(fields, dict) or fields.get("outcome") != old:
        return option
    return fields | {"outcome": new, "label": fields.get("label") or old}


class _Choosing(Checked):
    may_end: bool = False
    """An outcome with no edge ends the route here, and is no mistake."""

    _options_field: ClassVar[str]
    _spare_field: ClassVar[str]

    def _check(self, options: list[Option]) -> None:
        refuse_repeats("outcomes", (option.outcome for option in options))
        refuse_repeats("options", (option.name for option in options))
        if ERROR in (self.outcomes() or ()):
            raise ValueError(f"The outcome {ERROR!r} is reserved for failures")

    @classmethod
    def with_outcome_renamed(cls, config: JsonObject, old: str, new: str) -> JsonObject | None:
        renamed = dict(config)
        if config.get(cls._spare_field, cls.model_fields[cls._spare_field].default) == old:
            renamed[cls._spare_field] = new
        if isinstance(options := config.get(cls._options_field), list):
            renamed[cls._options_field] = [_renamed(option, old, new) for option in options]
        return None if renamed == config else renamed


def _reasons(options: list[Option]) -> dict[str, str]:
    return {option.outcome: f"if the model chooses {option.name}" for option in options}


class Classification(_Choosing):
    categories: list[_Option] = Field(min_length=1, max_length=_MOST_OPTIONS)
    """Each is an outcome, or an object with an outcome, a label and a description."""
    otherwise: Name | None = None
    """The outcome when no category fits, or the model names none. Without it, the model must name one."""

    _options_field = "categories"
    _spare_field = "otherwise"

    @model_validator(mode="after")
    def _check_categories(self) -> Self:
        self._check(self.categories)
        return self

    def outcomes(self) -> tuple[str, ...]:
        return tuple(self.explain_outcomes())

    def outcomes_needing_edges(self) -> tuple[str, ...]:
        return () if self.may_end else self.outcomes()

    def summary(self) -> str:
        return f"Classifies a text as {', or '.join(category.name for category in self.categories)}."

    def explain_outcomes(self) -> Mapping[str, str]:
        reasons = _reasons(self.categories)
        if self.otherwise:
            reasons.setdefault(self.otherwise, "if no category fits")
        return reasons


class Deciding(_Choosing):
    question_type: Literal["choice", "score", "noul"] = "choice"
    """Pick one option, rate on ordered levels, or give the probability of yes."""
    options: list[_Option] = Field(default_factory=list, max_length=_MOST_OPTIONS)
    """For a score, 2 to 10 levels from the lowest. Each is an outcome, or has a label and description too."""
    confidence_threshold: float | None = Field(default=None, ge=0, le=1)
    """Below this confidence the fallback is taken. A noul has no confidence."""
    fallback: Name = _FALLBACK
    """The outcome when the model is not confident enough."""

    _options_field = "options"
    _spare_field = "fallback"

    @model_validator(mode="after")
    def _check_question(self) -> Self:
        if self.question_type == "noul" and (self.options or self.confidence_threshold):
            raise ValueError("A noul is answered yes or no, so it takes no options or confidence_threshold")
        if self.question_type == "score" and not 1 < len(self.options) <= _MOST_LEVELS:
            raise ValueError(
                f"A score needs 2 to {_MOST_LEVELS} options, from the lowest level to the highest"
            )
        if not self.answers:
            raise ValueError("There is no option yet; add those that the model chooses between")
        self._check(self.answers)
        return self

    @property
    def answers(self) -> list[Option]:
        return [Option(outcome=YES), Option(outcome=NO)] if self.question_type == "noul" else self.options

    def outcomes(self) -> tuple[str, ...]:
        return tuple(self.explain_outcomes())

    def outcomes_needing_edges(self) -> tuple[str, ...]:
        if self.may_end:
            return ()
        return self.outcomes() if self.confidence_threshold else tuple(each.outcome for each in self.answers)

    def ports(self, declared: Ports) -> Ports:
        others = {"choice", "score", "noul"} - {self.question_type}
        absent = others | ({"confidence", "probabilities"} if self.question_type == "noul" else set())
        outputs = {name: port for name, port in declared.outputs.items() if name not in absent}
        return Ports(inputs=declared.inputs, outputs=outputs)

    def summary(self) -> str:
        return f"Has a model decide between {' and '.join(option.name for option in self.answers)}."

    def explain_outcomes(self) -> Mapping[str, str]:
        reasons = _reasons(self.answers)
        reasons.setdefault(self.fallback, "if the model is not confident enough")
        return reasons


_CONFIDENCE = Port(type=_MAYBE_NUMBER, description="From 0 to 1; null if the server gives no probabilities")

QUESTION_CLASSIFIER = NodeType(
    "question_classifier",
    "Question classifier",
    "Has a language model put a text into a category, and takes that category's branch.",
    "step",
    Classification,
    Ports(
        inputs={
            "text": Port(required=True, description="What to classify"),
            "instructions": Port(type="string", description="How to tell the categories apart"),
            "images": IMAGES,
        },
        outputs={
            "category": Port(type="string", description="The outcome that was taken"),
            "label": Port(type="string", description="The label of that category"),
            "confidence": _CONFIDENCE,
            "reasoning": REASONING,
            "usage": USAGE,
        },
    ),
    fixed_outcomes=None,
    reveals_inputs=True,
    file_inputs=("images",),
)
DECISION = NodeType(
    "decision",
    "Decision",
    "Has a model answer one typed question about a state, with probabilities, and takes the answer's branch.",
    "step",
    Deciding,
    Ports(
        inputs={
            "state": Port(required=True, description="The facts to decide on"),
            "instructions": Port(type="string", required=True, description="The question"),
        },
        outputs={
            "answer": Port(type="string", description="The likeliest option or level, or yes or no"),
            "selected_handle": Port(
                type="string", description="The outcome taken, which may be the fallback"
            ),
            "choice": Port(type="string", description="For a choice, the option"),
            "score": Port(type=_MAYBE_NUMBER, description="For a score, the expected level, counted from 0"),
            "noul": Port(type=_MAYBE_NUMBER, description="For a noul, the probability of yes"),
            "confidence": _CONFIDENCE,
            "probabilities": Port(
                type={"type": ["object", "null"]}, description="By option; null if the server gives none"
            ),
            "usage": USAGE,
        },
    ),
    fixed_outcomes=None,
    reveals_inputs=True,
)

"""The decision API: `POST <base>/systemone` gives a typed answer with its probabilities."""

import math
from typing import Annotated, TypeAlias

from pydantic import Field

from edgewise_core.nodes.models.choices import Deciding
from edgewise_core.values import JsonObject
from edgewise_executor.effects.models.ballot import Vote, likeliest
from edgewise_platform.llm import ModelClient, ModelError, wire

_QUESTION = "decision"
_ROUNDING = 0.05
_Probability: TypeAlias = Annotated[float, Field(ge=0, le=1)]


class _Answer(wire.Wire):
    type: str
    choice: str | None = None
    noul: _Probability | None = None
    confidence: _Probability | None = None
    probabilities: dict[str, _Probability] = Field(default_factory=dict)


class _Reply(wire.Wire):
    answers: dict[str, _Answer] = Field(default_factory=dict)
    usage: wire.Counts = wire.Counts()


async def ask_systemone(client: ModelClient, config: Deciding, instructions: str, state: str) -> Vote:
    question: JsonObject = {"type": config.question_type, "instructions": instructions}
    keys = [option.name for option in config.options]
    if config.question_type == "choice":
        question["criteria"] = {option.name: option.description or None for option in config.options}
    elif config.question_type == "score":
        question["criteria"] = [option.explained for option in config.options]
        keys = [str(level) for level in range(len(keys))]
    body = config.extra | {"model": client.endpoint.model, "state": state, "questions": {_QUESTION: question}}
    reply = wire.read(_Reply, await (await client.connection()).post("/systemone", body))
    await client.count(usage := reply.usage.as_usage())

    answer = reply.answers.get(_QUESTION)
    if answer is None or answer.type != config.question_type:
        raise _missing(f"an answer of the type {config.question_type}")
    if config.question_type == "noul":
        if answer.noul is None:
            raise _missing("the probability of yes")
        chances = [answer.noul, 1 - answer.noul]
        return Vote(likeliest(chances), chances, None, usage)
    total = sum(answer.probabilities.values())
    if answer.probabilities.keys() != set(keys) or not math.isclose(total, 1, abs_tol=_ROUNDING):
        raise _missing("probabilities for exactly the options, which add up to 1")
    if config.question_type == "choice" and answer.choice not in keys:
        raise _missing("a choice that is one of the options")
    chances = [answer.probabilities[key] for key in keys]
    index = keys.index(answer.choice or "") if config.question_type == "choice" else likeliest(chances)
    return Vote(index, chances, answer.confidence, usage)


def _missing(what: str) -> ModelError:
    return ModelError("decision_result_missing", f"The decision model's reply lacks {what}.")

"""The nodes whose outcome a model chooses: question_classifier and decision."""

from edgewise.models.usage import Usage
from edgewise_core.nodes.declaration import Finished
from edgewise_core.nodes.models.choices import Classification, Deciding, Option
from edgewise_core.values import JsonObject, NodeFailure, as_text
from edgewise_executor.effects.call import EffectCall
from edgewise_executor.effects.models.access import Models, note_raw
from edgewise_executor.effects.models.ballot import Ballot, Vote
from edgewise_executor.effects.models.pictures import Pictures
from edgewise_executor.effects.models.prompts import images_of, paragraphs
from edgewise_executor.effects.models.systemone import ask_systemone
from edgewise_platform.llm import ModelError, user

_TASKS = {
    "choice": "Answer this question by choosing the option that fits best.",
    "score": "Answer this question by choosing a level. The options run from the lowest to the highest.",
    "noul": "Answer this question with yes or no.",
}


async def classify(models: Models, pictures: Pictures, call: EffectCall) -> Finished:
    config, inputs = call.config(Classification), call.inputs
    options = list(config.categories)
    outcomes = [option.outcome for option in options]
    if config.otherwise and config.otherwise not in outcomes:
        options.append(Option(outcome=config.otherwise, label="None of these"))
        outcomes.append(config.otherwise)
    task = paragraphs("Choose the category that fits the user's message best.", inputs.get("instructions"))
    async with models.asking(call) as client:
        subject = user(as_text(inputs["text"]), await images_of(pictures, call))
        try:
            vote = await Ballot(options).cast(client, config, task, subject)
        except ModelError as error:
            if error.code != "model_invalid_answer" or not config.otherwise:
                raise
            call.notes.append(f"The model named no category, so {config.otherwise!r} was taken.")
            note_raw(call, error.raw or "")
            vote = Vote(outcomes.index(config.otherwise), None, None, Usage(**call.usage))
    taken = options[vote.index]
    outputs = {
        "category": taken.outcome,
        "label": taken.name,
        "confidence": vote.confidence,
        "reasoning": vote.reasoning,
        "usage": vote.usage.model_dump(),
    }
    return Finished(outputs, taken.outcome)


async def decide(models: Models, call: EffectCall) -> Finished:
    config, instructions, state = (
        call.config(Deciding),
        call.inputs["instructions"],
        as_text(call.inputs["state"]),
    )
    chosen, ballot = await models.choose(call), Ballot(config.answers)
    async with models.asking(call, chosen) as client:
        if chosen.protocol == "systemone":
            vote = await ask_systemone(client, config, instructions, state)
        else:
            task = paragraphs(_TASKS[config.question_type], instructions)
            vote = await ballot.cast(client, config, task, user(state))
    why = "The model's server gave no probabilities for the options"
    if chosen.protocol != "systemone" and not ballot.takes_one_token:
        why = "A chat model gives no probabilities for this many options"
    if vote.probabilities is None:
        call.notes.append(f"{why}, so they are null.")

    answer = config.answers[vote.index]
    outcome = answer.outcome
    if config.confidence_threshold:
        if vote.confidence is None:
            raise NodeFailure("no_probabilities", f"{why}, so the confidence_threshold cannot be applied.")
        outcome = config.fallback if vote.confidence < config.confidence_threshold else outcome
    outputs = {"answer": answer.name, "selected_handle": outcome, "usage": vote.usage.model_dump()}
    return Finished(outputs | _typed(config, vote), outcome)


def _typed(config: Deciding, vote: Vote) -> JsonObject:
    chances, names = vote.probabilities, [option.name for option in config.answers]
    if config.question_type == "noul":
        return {"noul": chances[0] if chances else None}
    spread = {
        "confidence": vote.confidence,
        "probabilities": chances and dict(zip(names, chances, strict=True)),
    }
    if config.question_type == "choice":
        return {"choice": names[vote.index]} | spread
    return {
        "score": sum(level * chance for level, chance in enumerate(chances)) if chances else None
    } | spread

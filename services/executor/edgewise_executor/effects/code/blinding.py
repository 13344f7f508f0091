"""Code may compute on a reply that repeats a secret, if nothing that it gives depends on the secret."""

from dataclasses import replace

from edgewise_core.nodes.declaration import Finished
from edgewise_core.values import NodeFailure, canonical
from edgewise_executor.effects.call import EffectCall, Handler
from edgewise_executor.secrets.custody import kept_from_code
from edgewise_executor.secrets.redaction import Opened, Redactor, redactor_for


async def run_blind(code: Handler, call: EffectCall, hidden: frozenset[Opened]) -> Finished:
    """Runs it on the real inputs and on ones with the secrets disguised. It must not tell them apart."""
    redactor = redactor_for(hidden)
    real = await _attempt(code, replace(call, notes=(printed := list[str]())))
    decoy = await _attempt(
        code, replace(call, inputs=redactor.disguised(call.inputs), notes=(decoy_printed := list[str]()))
    )
    if canonical(redactor.disguised(_gist(real))) != canonical(_gist(decoy)):
        raise kept_from_code(min(hidden).name)
    call.notes.extend(_unless_telling(printed, decoy_printed, redactor))
    if isinstance(real, NodeFailure):
        raise real
    return real


async def _attempt(code: Handler, call: EffectCall) -> Finished | NodeFailure:
    try:
        return await code(call)
    except NodeFailure as failure:
        return failure


def _gist(result: Finished | NodeFailure) -> object:
    return result.outputs if isinstance(result, Finished) else [result.code, result.message]


def _unless_telling(printed: list[str], decoy_printed: list[str], redactor: Redactor) -> list[str]:
    if redactor.disguised(printed) == decoy_printed:
        return printed
    return ["What the code printed depends on a secret, so it is not shown."]

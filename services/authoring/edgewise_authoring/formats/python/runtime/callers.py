"""What passes between an exported workflow and the program that calls it."""

import inspect
from collections.abc import Callable, Mapping
from decimal import Context, Decimal, getcontext, localcontext
from functools import partial, wraps
from typing import NamedTuple

from edgewise_core.values import Json, JsonObject, NodeFailure
from edgewise_core.values.numbers import parse_fraction
from edgewise_core.values.paths import MISSING


class Veto(Exception):
    """A person refused or did not answer, and no edge names that outcome. No error edge catches this."""

    def __init__(self, code: str) -> None:
        super().__init__(f"The workflow ended {code}.")
        self.code = code


class Result(NamedTuple):
    """How a workflow or an effect ended, if it has more than one way to."""

    output: JsonObject
    outcome: str


class Secret(NamedTuple):
    """Stands for a secret, which the effect must look up."""

    name: str


def one_of(result: Result, *outcomes: str) -> Result:
    """An effect's result, which must have an outcome of its node."""
    if result[1] not in outcomes:
        message = f"The outcome {result[1]!r} is not one of: {', '.join(outcomes)}."
        raise NodeFailure("invalid_output", message)
    return result


def taken_in(value: Json, code: str) -> Json:
    """A value from the caller, as Edgewise would read it from JSON. Fails with this code if it is none."""
    if isinstance(value, Mapping) and all(isinstance(name, str) for name in value):
        return {taken_in(name, code): taken_in(item, code) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [taken_in(item, code) for item in value]
    if value is None or value is MISSING or isinstance(value, bool):
        return value
    if isinstance(value, str | int):
        return str.__str__(value) if isinstance(value, str) else int(value)
    if not isinstance(value, float | Decimal):
        raise NodeFailure(code, f"{value!r:.60} is not a JSON value.")
    text = float.__repr__(value) if isinstance(value, float) else str(value)
    try:
        return int(text) if text.lstrip("-").isdigit() else parse_fraction(text)
    except ValueError as error:
        raise NodeFailure(code, f"{text:.60} cannot be used: {error}.") from None


def given_out(value: Json, *, all_digits: bool) -> Json:
    """A copy for the caller, in which a fraction that no float spells is a Decimal or the nearest float."""
    if isinstance(value, dict):
        return {name: given_out(item, all_digits=all_digits) for name, item in value.items()}
    if isinstance(value, list):
        return [given_out(item, all_digits=all_digits) for item in value]
    return float(value) if isinstance(value, Decimal) and not all_digits else value


class CallersEffects:
    """Converts what they are given and what they give. A fact about the run is asked for once."""

    def __init__(self, effects: object, *, all_digits: bool) -> None:
        self._effects, self._all_digits = effects, all_digits
        self._facts: JsonObject = {}
        self._decimals = getcontext()

    def __getattr__(self, method: str) -> Callable[..., Json]:
        return partial(self._perform, method)

    def context(self, name: str) -> Json:
        if name not in self._facts:
            self._facts[name] = self._perform("context", name)
        return self._facts[name]

    def _perform(self, method: str, *arguments: Json) -> Json:
        given = given_out(list(arguments), all_digits=self._all_digits)
        with localcontext(self._decimals):
            result = getattr(self._effects, method)(*given)
        return taken_in(result, "invalid_output")


def for_callers(function: Callable[..., Json]) -> Json:
    """A workflow's function, as it is called from outside. Its `all_digits` keeps Decimals."""
    signature = inspect.signature(function)

    def converting(*, all_digits: bool) -> Json:
        @wraps(function)
        def call(*arguments: Json, **inputs: Json) -> Json:
            given = {
                name: CallersEffects(value, all_digits=all_digits)
                if name == "effects"
                else taken_in(value, "invalid_inputs")
                for name, value in signature.bind(*arguments, **inputs).arguments.items()
            }
            with localcontext(Context()):  # the caller may have set another precision
                result = function(**given)
            if isinstance(result, dict):
                return given_out(result, all_digits=all_digits)
            return result._replace(output=given_out(result.output, all_digits=all_digits))

        return call

    usual = converting(all_digits=False)
    usual.all_digits = converting(all_digits=True)
    return usual

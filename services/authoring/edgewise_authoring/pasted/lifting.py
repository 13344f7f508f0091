"""Moves the credentials that an imported canvas spells out to its translation's secrets."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from operator import getitem
from typing import cast

from edgewise.formats.format import Translation
from edgewise.models.workflows import Loss
from edgewise_authoring.formats.credentials import set_aside
from edgewise_authoring.pasted.recognising import Location, pasted_in
from edgewise_core.canvas import Canvas
from edgewise_core.nodes.catalog import BUILT_IN_TYPES
from edgewise_core.values import Json, JsonObject
from edgewise_platform.refusals import Invalid

_AGENTS_OWN = ("fixed_arguments", "mcp_auth")
_MOST_COPIES = 500
_ONE_TEXT = re.compile(r'\s*"([^"\\]*)"\s*')


def lifted(translation: Translation) -> Translation:
    secrets = dict(translation.secrets)
    history = [
        past.model_copy(update={"canvas": _Lifting(past.canvas, secrets).done()}) if past.canvas else past
        for past in translation.history
    ]
    services = {name: _Lifting(each, secrets).done() for name, each in translation.services.items()}
    canvas = (lifting := _Lifting(translation.canvas, secrets)).done()
    losses = [
        loss.model_copy(update={"message": _replacing(loss.message, lifting.values, lambda _: "…")})
        for loss in translation.losses
    ]
    return replace(
        translation,
        canvas=canvas,
        history=history,
        services=services,
        secrets=secrets,
        losses=losses + lifting.losses,
    )


class _Lifting:
    def __init__(self, canvas: Canvas, secrets: dict[str, str]) -> None:
        self.losses: list[Loss] = []
        self.values: list[str] = []
        self._canvas = canvas
        self._document = canvas.model_dump()
        self._secrets = secrets

    def done(self) -> Canvas:
        # An expression is replaced whole, so each is found again after the one before it.
        for part in [*self._document.get("nodes", ()), self._document]:
            while found := self._next_in(part):
                at, values = found
                self.values += values
                if len(self.values) > _MOST_COPIES:
                    raise Invalid(
                        "invalid_file", f"The file spells credentials out in over {_MOST_COPIES} places."
                    )
                node = None if part is self._document else part
                fate = self._lift(part, at, values) if node else self._mark(part, at, values)
                message = f"A credential in {'.'.join(map(str, at[:2]))} is now in the secret store, {fate}."
                loss = Loss(node_id=node and node["id"], code="secret_stored", message=message)
                self.losses += [] if loss in self.losses[-1:] else [loss]
        return Canvas.model_validate(self._document) if self.values else self._canvas

    @staticmethod
    def _next_in(part: JsonObject) -> tuple[Location, list[str]] | None:
        by_place: dict[Location, list[str]] = defaultdict(list)
        for at, value in pasted_in(part):
            if by_place and at not in by_place:
                break
            by_place[at].append(value)
        return next(iter(by_place.items()), None)

    def _lift(self, node: JsonObject, at: Location, values: list[str]) -> str:  # noqa: PLR0911 - one for each place
        """Says what became of it."""
        if node["type"] == "code" and at == ("config", "source"):
            return self._splice(node, values)
        if at[-1] == "mcp_url" and (auth := _auth_of(node, at)) is not None:
            return self._fill_from(auth, _at(node, at[:-1]), values)
        if at[-1] in ("mcp_url", "notify_url"):  # what is left must not pass for an address
            self._mark(node, at, [_at(node, at)])
            return "but this setting cannot name a secret. Give it an address that has none"
        depth = _expression_around(node, at)
        if depth is None or _is_shown(node, at):
            return self._mark(node, at, values)
        expression = _at(node, at[:depth])
        if "formula" in expression:
            if not (whole := _ONE_TEXT.fullmatch(expression["formula"])):
                # Nor can a formula hold a secret. This is a mistake both inside a text and outside one.
                expression["formula"] = _replacing(
                    expression["formula"], values, lambda key: f'{{{{" secret {self._name(key)} "}}}}'
                )
                return "but it cannot be a part of a formula. Bind it to an input of its own"
            expression["formula"] = whole[1]
        text = expression.get("template", "")
        if "{{" in text:
            # No placeholder can hold a secret. This one leaves a draft, which cannot send a wrong value.
            expression["template"] = _replacing(
                text, values, lambda key: f"{{{{ secret {self._name(key)} }}}}"
            )
            return "but it cannot be a part of a text. Bind it to an input of its own"
        literal = expression.pop(at[depth])
        expression |= self._with_secret(literal, at[depth + 1 :], str(at[depth - 1]))
        return "and the node names it"

    def _with_secret(self, literal: Json, at: Location, name: str) -> JsonObject:
        """An expression for a literal, with a secret for the text at one place in it."""
        if not at:
            return self._handle(literal, name)
        fields = {
            key: self._with_secret(item, at[1:], str(key)) if key == at[0] else {"value": item}
            for key, item in (literal.items() if isinstance(literal, dict) else enumerate(literal))
        }
        return {"object": fields} if isinstance(literal, dict) else {"array": list(fields.values())}

    def _splice(self, node: JsonObject, values: list[str]) -> str:
        inputs = node.setdefault("inputs", {})

        def bind(value: str) -> str:
            inputs[name := f"__secret_{len(inputs) + 1}__"] = self._handle(value, "code")
            return name

        node["config"]["source"] = _replacing(node["config"]["source"], values, bind)
        return "and the code is given it when it runs"

    def _fill_from(self, auth: JsonObject, source: JsonObject, values: list[str]) -> str:
        def bind(value: str) -> str:
            auth[name := f"key_{len(auth) + 1}"] = self._handle(value, "mcp")
            return f"{{{name}}}"

        source["mcp_url"] = _replacing(source["mcp_url"], values, bind)
        return "and mcp_auth puts it back into the address"

    def _mark(self, part: JsonObject, at: Location, values: list[str]) -> str:
        holder = _at(part, at[:-1])
        holder[at[-1]] = _replacing(holder[at[-1]], values, lambda key: f"[secret {self._name(key)}]")
        return "and the text has its name in its place"

    def _name(self, value: str) -> str:
        return f"<{self._handle(value, 'text')['secret']}>"

    def _handle(self, value: str, name: str) -> JsonObject:
        known = (handle for handle, kept in self._secrets.items() if kept == value)
        return {"secret": handle} if (handle := next(known, None)) else set_aside(self._secrets, name, value)


def _at(part: JsonObject, location: Location) -> Json:
    return reduce(getitem, location, part)  # type: ignore[arg-type]


def _auth_of(node: JsonObject, at: Location) -> JsonObject | None:
    """The fields of the mcp_auth of the server whose address is there, unless that has another form."""
    if node["type"] not in ("tool", "agent") or at[0] != "config":
        return None
    fields = node.setdefault("inputs", {})
    for name in ("mcp_auth", *([_at(node, at[:-1]).get("name", "")] if node["type"] == "agent" else [])):
        if (fields := fields.setdefault(str(name), {"object": {}}).get("object")) is None:
            return None
    return cast("JsonObject", fields)


def _expression_around(node: JsonObject, at: Location) -> int | None:
    """How much of the location leads to the literal, template or formula that the text is in."""
    for depth in range(2, len(at)):
        if (
            at[depth] in ("value", "template", "formula")
            and len(_at(node, at[:depth])) == 1
            and at[depth - 1] != "object"
        ):
            return depth
    return None


def _is_shown(node: JsonObject, at: Location) -> bool:
    """To a model or a person, who must not be given it."""
    if node["type"] == "agent":
        return at[1] not in _AGENTS_OWN
    return node["type"] in BUILT_IN_TYPES and BUILT_IN_TYPES[node["type"]].reveals_inputs


def _replacing(text: str, values: list[str], by: Callable[[str], str]) -> str:
    for value in values:
        text = text.replace(value, by(value)) if value in text else text
    return text

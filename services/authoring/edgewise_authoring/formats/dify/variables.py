"""Where Dify's variables live here: in the contract's input and state, and in the run's context."""

from collections.abc import Iterable

from edgewise.formats.building import FreeNames, given
from edgewise_authoring.formats.credentials import is_credential
from edgewise_authoring.formats.dify.records import File, Variable
from edgewise_authoring.formats.dify.values import empty_value, schema_of, typed
from edgewise_core.canvas import ERROR
from edgewise_core.values import JsonObject
from edgewise_core.values.paths import Path

_IN_CONTEXT = {
    "user_id": "user",
    "conversation_id": "conversation_id",
    "app_id": "workflow_id",
    "workflow_id": "workflow_id",
    "workflow_run_id": "run_id",
    "timestamp": "started_at",
}
_AS_INPUTS: dict[str, JsonObject] = {
    "query": {"type": "string", "default": "", "description": "What the user says"},
    "files": schema_of("array[file]") | {"default": [], "description": "The files that the user sends"},
}
_OF_THE_CONVERSATION = {"scope": "conversation"}
_ADDED: dict[str, JsonObject] = {
    "dialogue_count": {"type": "integer", "default": 0, "reducer": "add"} | _OF_THE_CONVERSATION,
    "memory": {"type": "array", "default": [], "reducer": "append"} | _OF_THE_CONVERSATION,
    "reply": {"type": "string", "default": "", "reducer": "add"},
}
"""The fields that stand in for what Dify itself keeps of a conversation."""


class Variables:
    def __init__(self, file: File) -> None:
        self.is_chat = file.is_chat
        self.inputs: dict[str, JsonObject] = {}
        self.required: list[str] = []
        self.state: dict[str, JsonObject] = {}
        self.fields: dict[tuple[str, str], Path] = {}
        """By the start of its selector, each variable that is a field of the state."""
        self.secrets: dict[str, str] = {}
        """The environment's, by name. Dify leaves their values out of a file unless it is asked not to."""
        self._names = FreeNames({ERROR})
        self._declare_all("conversation", file.workflow.conversation_variables, _OF_THE_CONVERSATION)
        for each in file.workflow.environment_variables:
            if each.value_type == "secret" or (is_credential(each.name) and each.value_type == "string"):
                self.secrets[each.name] = str(each.value or "")
            else:
                self._declare_all("env", [each], {})
        if file.is_chat:
            self.system("query")

    def _declare_all(self, owner: str, variables: Iterable[Variable], more: JsonObject) -> None:
        for each in variables:
            value = empty_value(each.value_type) if each.value is None else typed(each.value, each.value_type)
            described = given(description=each.description)
            self.declare(owner, each.name, schema_of(each.value_type) | {"default": value} | described | more)

    def declare(self, owner: str, name: str, schema: JsonObject) -> Path:
        if (owner, name) not in self.fields:
            field = self._names.take(name)
            self.state[field], self.fields[owner, name] = schema, Path.of("state", field)
        return self.fields[owner, name]

    def added(self, name: str) -> Path:
        return self.declare("", name, _ADDED[name])

    def has_added(self, name: str) -> bool:
        return ("", name) in self.fields

    def system(self, name: str) -> Path | None:
        if name in _AS_INPUTS:
            self.inputs.setdefault(f"sys_{name}", _AS_INPUTS[name])
            return Path.of("input", f"sys_{name}")
        if name == "dialogue_count":
            return self.added(name)
        return Path.of("context", _IN_CONTEXT[name]) if name in _IN_CONTEXT else None

    def contract(self) -> JsonObject:
        return given(
            input={"type": "object", "properties": self.inputs} | given(required=self.required),
            state=self.state and {"type": "object", "properties": self.state},
        )

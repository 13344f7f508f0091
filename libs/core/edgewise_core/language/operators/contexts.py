"""Functions of contexts, which JSON calls objects."""

from typing import Any

from edgewise_core.language.kinds import quoted
from edgewise_core.language.operators.table import entry
from edgewise_core.values import MissingValue
from edgewise_core.values.times import Undefined


@entry("get value", is_cheap=True)
def get_value(m: dict[str, Any], key: str) -> Any:
    """The field whose name a text gives."""
    if key not in m:
        raise MissingValue(f"The field {quoted(key)}")
    return m[key]


@entry("get entries")
def get_entries(m: dict[str, Any]) -> list[dict[str, Any]]:
    """The fields, each as `{key, value}`."""
    return [{"key": key, "value": value} for key, value in m.items()]


@entry("context")
def context_of(entries: list[dict[str, Any]]) -> dict[str, Any]:
    """A context of fields that are each given as `{key, value}`."""
    if not all(isinstance(each.get("key"), str) and "value" in each for each in entries):
        raise Undefined("needs a text as the key of each entry, and a value")
    made = {each["key"]: each["value"] for each in entries}
    if len(made) < len(entries):
        raise Undefined("has a key twice")
    return made


@entry("context put")
def context_put(context: dict[str, Any], key: str, value: Any) -> dict[str, Any]:
    """With one field set."""
    return context | {key: value}


@entry("context put")
def context_put_inside(context: dict[str, Any], keys: list[str], value: Any) -> dict[str, Any]:
    """With one field of an inner context set."""
    if not keys:
        raise Undefined("needs a key")
    if keys[1:]:
        if not isinstance(inner := context.get(keys[0]), dict):
            raise Undefined(f"finds no context at {quoted(keys[0])}")
        value = context_put_inside(inner, keys[1:], value)
    return context_put(context, keys[0], value)


@entry("context merge")
def context_merge(contexts: list[dict[str, Any]]) -> dict[str, Any]:
    """The fields of several contexts, of which the later wins."""
    return {key: value for context in contexts for key, value in context.items()}

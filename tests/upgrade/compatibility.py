"""What in a new OpenAPI document would break a client of an old one.

Whatever could be sent must still be taken, and whatever was replied must still be there. Replies may gain
fields, statuses and values of an enumeration, as the contract tells clients.
"""

import math
import re

_METHODS = ("get", "put", "post", "patch", "delete")
_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_CONDITIONS = ("pattern", "format", "multipleOf", "uniqueItems", "allOf", "not", "if")
_PARTS = ("items", "additionalProperties", "propertyNames", "contentSchema")
_ANYTHING = {}
_TYPES = frozenset({"null", "boolean", "integer", "number", "string", "array", "object"})


def breaking_changes(old, new):
    sent, replied = _Schemas(old, new, is_sent=True), _Schemas(old, new, is_sent=False)
    now, found = _operations(new), set()
    for key, (route, before) in _operations(old).items():
        if key in now:
            after = now[key][1]
            found |= {*_in_request(route, before, after, sent), *_in_replies(route, before, after, replied)}
        else:
            found.add(f"{route}: is gone")
    return sorted(found)


def _operations(document):
    """The names in a path are not on the wire, so its parameters go by their places."""
    operations = {}
    for path, item in document["paths"].items():
        places = {name: str(place) for place, name in enumerate(re.findall(r"\{(\w+)\}", path), 1)}
        for method in item.keys() & _METHODS:
            parameters = {
                (each["in"], places[each["name"]] if each["in"] == "path" else each["name"]): each
                for each in item[method].get("parameters", ())
            }
            operation = {"security": document.get("security")} | item[method] | {"parameters": parameters}
            operations[method, re.sub(r"\{\w+\}", "{}", path)] = f"{method.upper()} {path}", operation
    return operations


def _in_request(route, old, new, schemas):
    if any(way not in (new["security"] or [{}]) for way in old["security"] or [{}]) and new["security"]:
        yield f"{route}: needs other credentials"
    before, after = (
        each["parameters"] | {("request", "body"): each.get("requestBody", {})} for each in (old, new)
    )
    for key in before | after:
        at, was, now = f"{route}, {' '.join(key)}", before.get(key, {}), after.get(key, {})
        if now.get("required") and not was.get("required"):
            yield f"{at}: is now required"
        if was and not now:
            yield f"{at}: is gone"
        elif "schema" in was:
            yield from schemas.compare(at, was["schema"], now["schema"])
        else:
            yield from _in_content(at, was, now, schemas)


def _in_replies(route, old, new, schemas):
    for status, was in old["responses"].items():
        at = f"{route}, reply {status}"
        if (now := new["responses"].get(status)) is None:
            yield f"{at}: is gone"
        else:
            yield from (
                f"{at}: lacks the header {name}"
                for name in was.get("headers", ())
                if name not in now.get("headers", ())
            )
            yield from _in_content(at, was, now, schemas)


def _in_content(at, old, new, schemas):
    for media_type, was in old.get("content", {}).items():
        if (now := new.get("content", {}).get(media_type)) is None:
            yield f"{at}: is no longer {media_type}"
        else:
            for key in ("schema", "itemSchema"):
                yield from schemas.compare(at, was.get(key, _ANYTHING), now.get(key, _ANYTHING))


def _alternatives(document, at, schema):
    """The branches of a union, without references. Each goes by the name of its component, if it has one."""
    if isinstance(schema, bool):
        return [(at, _ANYTHING)] if schema else []
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return _alternatives(document, name, document["components"]["schemas"][name])
    if branches := schema.get("anyOf") or schema.get("oneOf"):
        return [each for branch in branches for each in _alternatives(document, at, branch)]
    return [(at, schema)]


def _types(schema):
    stated = schema.get("type", _TYPES)
    types = {stated} if isinstance(stated, str) else set(stated)
    return types | {"integer"} if "number" in types else types


def _values(schema):
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _tags(schema):
    """What tells one object of a union from the others."""
    fields = schema.get("properties", {}).items()
    return {
        (name, str(field["const"])) for name, field in fields if isinstance(field, dict) and "const" in field
    }


class _Schemas:
    def __init__(self, old, new, *, is_sent):
        self._old, self._new, self._is_sent = old, new, is_sent
        self._compared = {}

    def compare(self, at, old, new):
        before, after = (
            _alternatives(self._old, at, old),
            [each for _, each in _alternatives(self._new, at, new)],
        )
        was, now = (set().union(*map(_types, side)) for side in ([each for _, each in before], after))
        if self._is_sent and (lost := was - now):
            return {f"{at}: no longer takes {', '.join(sorted(lost))}"}
        if not self._is_sent and (gained := now - was):
            return {f"{at}: may now be {', '.join(sorted(gained))}"}
        found = set()
        if (
            self._is_sent
            and isinstance(old, dict)
            and "default" in old
            and old["default"] != new.get("default")
        ):
            found.add(f"{at}: has another default")
        for name, branch in before:
            heirs = [each for each in after if _types(each) & _types(branch)]
            heirs = [each for each in heirs if _tags(each) == _tags(branch)] or heirs
            found |= min((self._branch(name, branch, heir) for heir in heirs), key=len, default=set())
        return found

    def _branch(self, at, old, new):
        key = at, id(old), id(new)
        if key not in self._compared:
            self._compared[key] = set()  # for a schema that holds itself
            own = _narrowings(old, new) if self._is_sent else _lost_promises(old, new)
            self._compared[key] = {f"{at}: {each}" for each in own} | set(self._within(at, old, new))
        return self._compared[key]

    def _within(self, at, old, new):
        for name, field in old.get("properties", {}).items():
            if name in new.get("properties", {}):
                yield from self.compare(f"{at}.{name}", field, new["properties"][name])
            else:
                yield f"{at}.{name}: is gone"
        for keyword in (each for each in _PARTS if each in old or each in new):
            if self._is_sent or isinstance(old.get(keyword), dict):
                yield from self.compare(
                    f"{at} ({keyword})", old.get(keyword, _ANYTHING), new.get(keyword, _ANYTHING)
                )
        for pattern, field in old.get("patternProperties", {}).items():
            yield from self.compare(
                f"{at} ({pattern})", field, new.get("patternProperties", {}).get(pattern, not self._is_sent)
            )
        for place, (was, now) in enumerate(
            zip(old.get("prefixItems", ()), new.get("prefixItems", ()), strict=False)
        ):
            yield from self.compare(f"{at}[{place}]", was, now)


def _narrowings(old, new):
    yield from (
        f"{name} is now required" for name in new.get("required", ()) if name not in old.get("required", ())
    )
    yield from (
        f"its {key} is higher" for key in _LOWER_BOUNDS if new.get(key, -math.inf) > old.get(key, -math.inf)
    )
    yield from (
        f"its {key} is lower" for key in _UPPER_BOUNDS if new.get(key, math.inf) < old.get(key, math.inf)
    )
    yield from (f"its {key} has changed" for key in _CONDITIONS if key in new and new[key] != old.get(key))
    if (allowed := _values(new)) is not None and (
        _values(old) is None or any(each not in allowed for each in _values(old))
    ):
        yield "takes fewer values"


def _lost_promises(old, new):
    yield from (
        f"{name} may now be missing"
        for name in old.get("required", ())
        if name not in new.get("required", ())
    )
    if "format" in old and old["format"] != new.get("format"):
        yield "its format has changed"
    if _values(old) and _values(new) and any(each not in _values(new) for each in _values(old)):
        yield "has lost a value"

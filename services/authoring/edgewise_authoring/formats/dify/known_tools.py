"""Dify's commonest tools, as the nodes that do the same here."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from edgewise_authoring.formats.dify.step import Output, Step, output_at
from edgewise_authoring.formats.dify.values import Value, typed
from edgewise_core.values import JsonObject, as_text

_PLAIN_TIME, _USUAL_ZONE = "%Y-%m-%d %H:%M:%S", "Asia/Shanghai"
_OF_NO_CONSEQUENCE = ("max_retries",)
_SWITCHED_OFF = (None, "", 0, "0", "false", "not_specified")


def _note_unused(step: Step, arguments: dict[str, Value], *used: str) -> None:
    unused = [
        name
        for name, value in arguments.items()
        if name not in (*used, *_OF_NO_CONSEQUENCE)
        and not (value.is_literal and value.expression["value"] in _SWITCHED_OFF)
    ]
    if unused:
        step.lose("setting_ignored", f"These settings of a tool are not kept: {', '.join(unused)}.")


@dataclass(frozen=True, slots=True)
class Own:
    """A tool that a node type of ours stands in for. Its only output is `text`."""

    type: str
    description: str
    inputs: dict[str, str]
    """Ours, by Dify's name."""
    asked: tuple[str, ...] = ()
    """Those of ours that an agent's model sets."""
    defaults: dict[str, str] = field(default_factory=dict)

    def _bound(self, step: Step, arguments: dict[str, Value]) -> JsonObject:
        _note_unused(step, arguments, *self.inputs)
        bound = {self.inputs[name]: step.joined([v]) for name, v in arguments.items() if name in self.inputs}
        return {name: {"value": value} for name, value in self.defaults.items()} | bound

    def node(self, step: Step, arguments: dict[str, Value]) -> JsonObject:
        return {"type": self.type, "inputs": self._bound(step, arguments)}

    def entry(self, step: Step, arguments: dict[str, Value]) -> tuple[JsonObject, JsonObject]:
        """Among an agent's tools, and its fixed arguments."""
        chosen = {self.inputs.get(name) for name in arguments}
        asked = [name for name in self.asked if name not in chosen]
        fixed = {name: each for name, each in self._bound(step, arguments).items() if name not in asked}
        return {"activity": self.type, "description": self.description, "only": asked}, fixed

    def locate(self, node_id: str, parts: Sequence[str], _reader: Step) -> Output | Value:
        return output_at(node_id, "text") if parts[0] == "text" else Value.literal([])


@dataclass(frozen=True, slots=True)
class Hosted:
    """A tool that is one request to a service."""

    url: str
    description: str
    fields: dict[str, tuple[str, str]]
    """By Dify's name: the service's, and the type. A list is written with commas."""
    secret: str = ""
    key_in: Literal["bearer_token", "query", "headers", "url"] = "bearer_token"
    key_name: str = ""
    """Of the header or the parameter. For an address that is itself the key, of Dify's setting."""
    headers: dict[str, str] = field(default_factory=dict)
    """The service's, by Dify's name for the setting."""
    text_at: tuple[str, ...] = ()
    """Where the reply has the tool's text."""
    has_own_layout: bool = False
    """Dify lays the reply out in a way of its own."""

    def _request(self, step: Step, arguments: dict[str, Value]) -> JsonObject:
        headers = {"Accept": {"value": "application/json"}}
        for name in sorted(self.headers.keys() & arguments.keys()):
            if (written := arguments[name].expression.get("value", "computed")) not in _SWITCHED_OFF:
                headers[self.headers[name]] = (
                    {"value": "true"} if written == 1 else arguments[name].expression
                )
        inputs: JsonObject = {"url": {"value": self.url}, "headers": {"object": headers}}
        if self.secret and self.key_in == "bearer_token":
            inputs[self.key_in] = step.secret(self.secret, "")
        elif self.key_in == "url":
            address = arguments.get(self.key_name, Value.literal("")).expression
            inputs["url"] = (
                step.secret(self.secret, as_text(address["value"])) if "value" in address else address
            )
        elif self.secret:
            inputs.setdefault(self.key_in, {"object": {}})["object"][self.key_name] = step.secret(
                self.secret, ""
            )
        return inputs

    def node(self, step: Step, arguments: dict[str, Value]) -> JsonObject:
        _note_unused(step, arguments, *self.fields, *self.headers, self.key_name)
        if self.has_own_layout:
            step.lose("value_changed", "The tool gives the service's whole reply, and its text is that JSON.")
        inputs, place = self._request(step, arguments), "query" if self.key_in == "query" else "body"
        inputs.setdefault(place, {"object": {}})["object"] |= {
            name: _as_type(step, arguments[theirs], kind)
            for theirs, (name, kind) in self.fields.items()
            if theirs in arguments and arguments[theirs].expression != {"value": "not_specified"}
        }
        return {
            "type": "http_request",
            "config": {"method": "POST" if place == "body" else "GET"},
            "inputs": inputs,
        }

    def entry(self, step: Step, arguments: dict[str, Value]) -> tuple[JsonObject, JsonObject] | None:
        """None if the key goes in the query, which the model would have to set too."""
        if self.key_in == "query":
            return None
        _note_unused(step, arguments, *self.headers, self.key_name)
        name, _ = next(iter(self.fields.values()))
        description = f'{self.description} The body is {{"{name}": "…"}}.'
        entry = {"activity": "http_request", "settings": {"method": "POST"}, "description": description}
        return entry | {"only": ["body"]}, self._request(step, arguments)

    def locate(self, node_id: str, parts: Sequence[str], reader: Step) -> Output | Value:
        if (name := parts[0]) == "json":
            return Value(
                {"array": [reader.read([node_id, "*"]).expression]}, {"type": "array"}, may_be_null=False
            )
        if name == "files":
            return Value.literal([])
        inside = {"*": (), "text": self.text_at}.get(name, tuple(parts))
        return output_at(node_id, "body", *inside, is_printed=name == "text")


def _as_type(step: Step, value: Value, kind: str) -> JsonObject:
    if not value.is_literal:
        return step.joined([value]) if kind == "string" else value.expression
    written = value.expression["value"]
    if kind == "array":
        return {"value": written if isinstance(written, list) else as_text(written).replace(",", " ").split()}
    return {"value": written not in _SWITCHED_OFF if kind == "boolean" else typed(written, kind)}


def _same(kind: str, names: str) -> dict[str, tuple[str, str]]:
    return {name: (name, kind) for name in names.split()}


_SEARCHES, _READS = "Searches the web.", "Reads a web page."
KNOWN_TOOLS: dict[str, Own | Hosted] = {
    "time.current_time": Own(
        "clock", "Tells the current date and time.", {"format": "format", "timezone": "time_zone"}
    ),
    "time.timezone_conversion": Own(
        "clock",
        "Converts a time from one time zone to another.",
        {"current_time": "time", "current_timezone": "from_time_zone", "target_timezone": "time_zone"},
        ("time", "from_time_zone", "time_zone"),
        {"format": _PLAIN_TIME, "from_time_zone": _USUAL_ZONE, "time_zone": "Asia/Tokyo"},
    ),
    "time.localtime_to_timestamp": Own(
        "clock",
        "Converts a local time to seconds since 1970.",
        {"localtime": "time", "timezone": "from_time_zone"},
        ("time", "from_time_zone"),
        {"format": "%s", "from_time_zone": _USUAL_ZONE},
    ),
    "time.timestamp_to_localtime": Own(
        "clock",
        "Converts seconds since 1970 to a local time.",
        {"timestamp": "time", "timezone": "time_zone"},
        ("time", "time_zone"),
        {"format": _PLAIN_TIME, "time_zone": _USUAL_ZONE},
    ),
    "webscraper.webscraper": Own("web_page", _READS, {"url": "url", "user_agent": "user_agent"}, ("url",)),
    "jina.jina_reader": Hosted(
        "https://r.jina.ai/",
        _READS,
        _same("string", "url"),
        headers={
            "target_selector": "X-Target-Selector",
            "wait_for_selector": "X-Wait-For-Selector",
            "image_caption": "X-With-Generated-Alt",
            "gather_all_links_at_the_end": "X-With-Links-Summary",
            "gather_all_images_at_the_end": "X-With-Images-Summary",
            "no_cache": "X-No-Cache",
        },
    ),
    "firecrawl.scrape": Hosted(
        "https://api.firecrawl.dev/v2/scrape",
        _READS,
        _same("string", "url")
        | _same("array", "formats includeTags excludeTags")
        | _same("boolean", "onlyMainContent")
        | _same("number", "waitFor timeout"),
        "FIRECRAWL_API_KEY",
        text_at=("data", "markdown"),
    ),
    "tavily.tavily_search": Hosted(
        "https://api.tavily.com/search",
        _SEARCHES,
        _same("string", "query search_depth topic time_range country")
        | _same("number", "max_results days")
        | _same("boolean", "include_answer include_raw_content include_images")
        | _same("array", "include_domains exclude_domains"),
        "TAVILY_API_KEY",
        has_own_layout=True,
    ),
    "google.google_search": Hosted(
        "https://serpapi.com/search?engine=google",
        _SEARCHES,
        {"query": ("q", "string")}
        | {"language_code": ("hl", "string"), "country_code": ("gl", "string")}
        | _same("string", "hl gl location"),
        "SERPAPI_API_KEY",
        "query",
        "api_key",
        has_own_layout=True,
    ),
    "slack.slack_webhook": Hosted(
        "",
        "Sends a message to Slack.",
        {"content": ("text", "string")},
        "SLACK_WEBHOOK_URL",
        "url",
        "webhook_url",
    ),
    "serper.serper": Hosted(
        "https://google.serper.dev/search",
        _SEARCHES,
        {"query": ("q", "string")},
        "SERPER_API_KEY",
        "headers",
        "X-API-KEY",
        has_own_layout=True,
    ),
}
"""By provider and tool. The first of a service's fields is the one that it needs."""

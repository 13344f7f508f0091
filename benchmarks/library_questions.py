"""Exact questions about a library of n8n files. Each answer is computed from the raw files.

A model wrote the questions and the rules for their answers. `TUNING` guided the reader, and `HELD_OUT` did not.
"""

import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeAlias
from urllib.parse import urlsplit

import yaml

from edgewise_core.values import JsonObject

AI = r"agent|chain\w+|openAi|informationExtractor|textClassifier|sentimentAnalysis"
CODE, HTTP, CLOCK = "code|function|functionItem", "httpRequest", "scheduleTrigger|cron|interval"
SHEETS, SLACK, TELEGRAM = "googleSheets.*", "slack.*", "telegram.*"
WRITES = ("append", "update", "appendOrUpdate", "create", "upsert")


class File:
    def __init__(self, path: Path) -> None:
        document = json.loads(path.read_bytes())
        self.nodes: list[JsonObject] = [
            node for node in document["nodes"] if not node["type"].endswith("stickyNote")
        ]
        self._next = {
            source: {each["node"] for slot in kinds.get("main", ()) for each in slot or ()}
            for source, kinds in document["connections"].items()
        }

    def of(self, types: str) -> list[JsonObject]:
        return [node for node in self.nodes if re.fullmatch(types, node["type"].rpartition(".")[2])]

    def n(self, types: str) -> int:
        return len(self.of(types))

    def set_to(self, types: str, name: str, *values: object) -> bool:
        return any(node["parameters"].get(name) in values for node in self.of(types))

    def leads(self, first: str, then: str, avoiding: str = "", *, directly: bool = False) -> bool:
        stops, seen = {node["name"] for node in self.of(avoiding)}, set[str]()
        pending = [node["name"] for node in self.of(first)]
        while pending:
            new = self._next.get(pending.pop(), set()) - seen
            seen |= new
            pending += [] if directly else new - stops
        return any(node["name"] in seen for node in self.of(then))

    def urls(self) -> list[str]:
        return [str(node["parameters"].get("url", "")).lstrip("=") for node in self.of(".*[hH]ttpRequest.*")]

    def calls(self, host: str) -> bool:
        return any(urlsplit(url.partition("{")[0]).netloc == host for url in self.urls())

    def model(self, name: str) -> bool:
        named = (value for node in self.nodes for key, value in node["parameters"].items() if "model" in key)
        return any(name in json.dumps(value) for value in named)

    def credential(self, kind: str) -> bool:
        return any(kind in node.get("credentials", ()) for node in self.nodes)

    def flagged(self, flag: str, types: str = ".*") -> list[bool]:
        return [bool(node.get(flag)) for node in self.of(types)]

    def mails(self) -> bool:
        own = self.of("gmail(Tool)?|microsoftOutlook")
        sends = (
            node["parameters"].get("operation", "send") in ("send", "reply", "sendAndWait")
            and node["parameters"].get("resource", "message") == "message"
            for node in own
        )
        return any(sends) or self.n("emailSend|mailgun|sendGrid|awsSes") > 0


class DifyFile:
    def __init__(self, path: Path) -> None:
        graph = yaml.safe_load(path.read_bytes()).get("workflow", {}).get("graph", {})
        self.nodes: dict[str, JsonObject] = {
            node["id"]: node["data"] for node in graph.get("nodes", ()) if not re.fullmatch("|.*-start", node["data"]["type"])
        }  # fmt: skip
        self._edges = [(edge["source"], edge["target"]) for edge in graph.get("edges", ())]

    def of(self, types: str) -> set[str]:
        return {key for key, node in self.nodes.items() if re.fullmatch(types, node["type"])}

    def n(self, types: str) -> int:
        return len(self.of(types))

    def has(self, setting: str, part: str) -> bool:
        return any(part in str(node.get(setting, "")).lower() for node in self.nodes.values())

    def leads(self, first: str, then: str, *, directly: bool = False) -> bool:
        pending, seen = self.of(first), set[str]()
        while pending:
            new = {target for source, target in self._edges if source in pending} - seen
            seen, pending = seen | new, set() if directly else new
        return bool(seen & self.of(then))


Rule: TypeAlias = Callable[[File], object] | tuple[int, Callable[[File], int]]
"""Whether a file is in the answer; or how many are, and the figure that ranks them."""


def expected(rule: Rule, files: Mapping[str, File]) -> set[str]:
    if not isinstance(rule, tuple):
        return {name for name, file in files.items() if rule(file)}
    top, figure = rule
    least = sorted(map(figure, files.values()), reverse=True)[top - 1]
    return {name for name, file in files.items() if figure(file) >= least}


def _nothing(_: File) -> bool:
    return False


TUNING: dict[str, Rule] = {
    "What do we have that talks to Airtable?": lambda f: f.n("airtable.*"),
    "Find automations relying on Google Drive but not Google Sheets": lambda f: f.n("googleDrive.*") and not f.n(SHEETS),
    "Anything that uses neither code nor HTTP requests?": lambda f: not f.n(f"{CODE}|.*[hH]ttpRequest.*"),
    "Which flows are kicked off on a timer?": lambda f: f.n(CLOCK),
    "scheduled workflows that post to Slack": lambda f: f.n(CLOCK) and f.n("slack"),
    "Which workflows are triggered by a Telegram message?": lambda f: f.n("telegramTrigger"),
    "Give me every workflow with fewer than five nodes": lambda f: len(f.nodes) < 5,
    "Workflows having more than 3 HTTP request steps": lambda f: f.n(HTTP) > 3,
    "Which ones contain exactly one If node?": lambda f: f.n("if") == 1,
    "Which workflows have between 10 and 15 steps?": lambda f: 10 <= len(f.nodes) <= 15,
    "Do any workflows have multiple webhooks?": lambda f: f.n("webhook") > 1,
    "Which automation makes the most HTTP calls?": (1, lambda f: f.n(HTTP)),
    "Top 5 workflows by number of code nodes": (5, lambda f: f.n(CODE)),
    "What's our largest workflow?": (1, lambda f: len(f.nodes)),
    "Where does code run after an LLM?": lambda f: f.leads(AI, CODE),
    "Which workflows call a model and then write to Google Sheets?": lambda f: f.leads(AI, "googleSheets") and f.set_to(SHEETS, "operation", *WRITES),
    "Workflows where an HTTP request is immediately followed by a code step": lambda f: f.leads(HTTP, CODE, directly=True),
    "Is there any place where a webhook leads to an HTTP request without an If in between?": lambda f: f.leads("webhook", HTTP, "if"),
    "After an AI agent, which workflows send something to Telegram?": lambda f: f.leads("agent", "telegram"),
    "Which workflows hit api.openai.com directly?": lambda f: f.calls("api.openai.com"),
    "Who is still on gpt-4o-mini?": lambda f: f.model("gpt-4o-mini"),
    "Which workflows use a Claude model?": lambda f: f.model("claude") or f.n("lmChatAnthropic"),
    "Show me unencrypted HTTP calls": lambda f: any(url.startswith("http://") for url in f.urls()),
    "Which workflows need the slackApi credentials?": lambda f: f.credential("slackApi"),
    "Which workflows have retries turned on?": lambda f: any(f.flagged("retryOnFail")),
    "HTTP requests that don't retry": lambda f: not all(f.flagged("retryOnFail", HTTP)),
    "Are there any disabled nodes?": lambda f: any(f.flagged("disabled")),
    "Which webhooks are open to anyone?": lambda f: f.set_to("webhook", "authentication", None, "none"),
    "Which workflows have an authenticated webhook?": lambda f: f.set_to("webhook", "authentication", "basicAuth", "headerAuth", "jwtAuth"),
    "Which workflows make POST requests?": lambda f: f.set_to(HTTP, "method", "POST") or f.set_to(HTTP, "requestMethod", "POST"),
    "Which workflows email people?": File.mails,
    "Workflows that append rows to a Google Sheet": lambda f: f.set_to(SHEETS, "operation", *WRITES),
    "Which AI workflows don't use OpenAI?": lambda f: f.n(AI) and not f.n(".*[oO]penAi.*"),
    "Which workflows use Postgres, MySQL or Supabase?": lambda f: f.n("(?i).*(postgres|mysql|supabase).*"),
    "How many workflows use a vector store?": lambda f: f.n("vectorStore.*"),
    "Which workflows call other workflows?": lambda f: f.n("executeWorkflow|toolWorkflow"),
    "Which workflows have a loop but no wait step?": lambda f: f.n("splitInBatches") and not f.n("wait"),
    "Which workflows do customers like best?": _nothing,
    "Which workflows are not approved by the security team?": _nothing,
    "Which workflows use SAP?": _nothing,
}  # fmt: skip

HELD_OUT: dict[str, Rule] = {
    "I need a list of everything that touches Notion": lambda f: f.n("notion.*"),
    "Which of my automations depend on Redis?": lambda f: f.n("(?i).*redis.*"),
    "Are we using Discord anywhere?": lambda f: f.n("discord.*"),
    "workflows combining Gmail with Google Sheets": lambda f: f.n("gmail.*") and f.n(SHEETS),
    "Which workflows integrate with Jira, Trello or Linear?": lambda f: f.n("(jira|trello|linear).*"),
    "Show the Telegram workflows that have no AI in them": lambda f: f.n(TELEGRAM) and not f.n(AI),
    "Which workflows use Airtable without ever calling an LLM?": lambda f: f.n("airtable.*") and not f.n(AI),
    "Which workflows lack a Set node?": lambda f: not f.n("set"),
    "Of the workflows that use Slack, which ones aren't scheduled?": lambda f: f.n(SLACK) and not f.n(CLOCK),
    "Which workflows use Google Sheets as well as Google Drive?": lambda f: f.n(SHEETS) and f.n("googleDrive.*"),
    "List all workflows except those that use code": lambda f: not f.n(CODE),
    "Which workflows can only be started by hand?": lambda f: f.n("manualTrigger") and f.n(f".*Trigger|webhook|{CLOCK}") == 1,
    "What gets started by a form submission?": lambda f: f.n("formTrigger"),
    "Which cron jobs send mail?": lambda f: f.n(CLOCK) and f.mails(),
    "Which workflows fire when a webhook is called and use an AI agent?": lambda f: f.n("webhook") and f.n("agent"),
    "Which workflows are longer than 30 steps?": lambda f: len(f.nodes) > 30,
    "Show me workflows with 40+ nodes": lambda f: len(f.nodes) >= 40,
    "tiny workflows, at most 3 nodes": lambda f: len(f.nodes) <= 3,
    "Which workflows have no more than four steps?": lambda f: len(f.nodes) <= 4,
    "Which workflows call an API at least five times?": lambda f: f.n(HTTP) >= 5,
    "Find flows containing over two If nodes and a Merge": lambda f: f.n("if") > 2 and f.n("merge"),
    "Where do we have more than one agent in the same workflow?": lambda f: f.n("agent") > 1,
    "Which workflows have 3 or more Google Sheets steps but no code?": lambda f: f.n(SHEETS) >= 3 and not f.n(CODE),
    "Which workflow has the highest number of If nodes?": (1, lambda f: f.n("if")),
    "Name the ten longest workflows": (10, lambda f: len(f.nodes)),
    "Which two workflows have the most Set nodes?": (2, lambda f: f.n("set")),
    "What is the biggest workflow that uses Telegram?": (1, lambda f: len(f.nodes) * bool(f.n(TELEGRAM))),
    "In which workflows does an If come before a Slack message?": lambda f: f.leads("if", "slack"),
    "Which workflows pass the output of an LLM to an HTTP request?": lambda f: f.leads(AI, HTTP),
    "Find a Merge downstream of a code node": lambda f: f.leads(CODE, "merge"),
    "Which workflows wait after making an HTTP request?": lambda f: f.leads(HTTP, "wait"),
    "Where is a Set node right before an HTTP request?": lambda f: f.leads("set", HTTP, directly=True),
    "Which workflows first hit an API and later update Airtable?": lambda f: f.leads(HTTP, "airtable") and f.set_to("airtable", "operation", *WRITES),
    "Does a webhook ever reach a code node without passing through an If?": lambda f: f.leads("webhook", CODE, "if"),
    "Which workflows have a Switch that feeds straight into a Set?": lambda f: f.leads("switch", "set", directly=True),
    "Show workflows in which Google Drive is used prior to an AI step": lambda f: f.leads("googleDrive.*", AI),
    "What sends requests to www.googleapis.com?": lambda f: f.calls("www.googleapis.com"),
    "Which workflows would break if api.telegram.org went down?": lambda f: f.calls("api.telegram.org"),
    "Do we have anything running on Gemini?": lambda f: f.n(".*Gemini.*") or f.model("gemini"),
    "Which workflows are configured with gpt-4.1?": lambda f: f.model("gpt-4.1"),
    "Any requests going out without TLS?": lambda f: any(url.startswith("http://") for url in f.urls()),
    "Where is the openAiApi credential used?": lambda f: f.credential("openAiApi"),
    "If I rotate the airtableTokenApi key, what is affected?": lambda f: f.credential("airtableTokenApi"),
    "Which workflows retry a failed HTTP request?": lambda f: any(f.flagged("retryOnFail", HTTP)),
    "Which workflows call APIs but never retry?": lambda f: f.n(HTTP) and not any(f.flagged("retryOnFail")),
    "List the workflows that have steps switched off": lambda f: any(f.flagged("disabled")),
    "Which workflows expose an unprotected webhook?": lambda f: f.set_to("webhook", "authentication", None, "none"),
    "Which workflows issue a PUT or PATCH request?": lambda f: any(f.set_to(HTTP, name, "PUT", "PATCH") for name in ("method", "requestMethod")),
    "Which workflows send e-mails and also use an LLM?": lambda f: f.mails() and f.n(AI),
    "Which workflows save data in Airtable?": lambda f: f.set_to("airtable.*", "operation", *WRITES),
    "Which workflows run shell commands?": lambda f: f.n("executeCommand.*|ssh"),
    "Which agents have memory?": lambda f: f.n("agent") and f.n("memory.*"),
    "Which workflows are the most popular with our users?": _nothing,
    "Which workflows breach our SLA?": _nothing,
    "Which workflows use Snowflake and Kafka?": _nothing,
    "Which workflows will not work next year?": _nothing,
}  # fmt: skip

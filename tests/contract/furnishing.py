"""Gives a tenant one of everything that a route can name."""

import re

import httpx

from edgewise.models.examples import AGE_CHECK
from tests.api.contract import OPERATIONS, example_body
from tests.assistant.support import Talk, admission
from tests.canvases import on, pause, state, value
from tests.installation import eventually
from tests.models.support import PNG

WORKFLOW = "/workflows/admission"
PASSWORD = "correct horse battery"
NAME = "count"
"""Of the secret, the model and the activity."""

_ASKING_A_GUARDIAN = {
    "contract": AGE_CHECK["contract"]
    | {"state": state(visits={"default": 0, "reducer": "add", "scope": "conversation"})},
    "nodes": [
        AGE_CHECK["nodes"][0] | {"writes": {"state.visits": value(1)}},
        *AGE_CHECK["nodes"][1:],
        pause("guardian"),
    ],
    "edges": [
        *AGE_CHECK["edges"][:2],
        *on("adult", no="guardian"),
        *on("guardian", approved="admit", rejected="refuse"),
    ],
}


_VERSIONS = re.compile(r"(\w+_)?version|compare_to")
_NOT_STORED = re.compile(
    r"/(health|ready|audit|tools|catalog(/vocabulary)?|(index|assistant)/status|downloads/.*|.*/(events|openapi|outline|layout|lineage|contract|rows|bindings|next-nodes|review))"
)


class Furnished:
    """Its `ids` go by the names that routes have for them."""

    def __init__(self, api, own_url, model=None):
        """Whatever needs an address gets `own_url`. With a scripted model there is a turn and a draft too."""
        self.api, self.own_url = api, own_url
        self.ids = _workflow(api, own_url) | _accounts(api) | _files(api)
        if model:
            self.ids |= _made_by_model(api, model, self.ids["file_id"])
        self.ids |= _named_things(api, own_url)

    def path(self, template):
        return template.format_map(self.ids)

    def query_for(self, method, path):
        """The parameters that the route cannot do without."""
        parameters = OPERATIONS.get((method.lower(), path), {}).get("parameters", ())
        return {
            each["name"]: self.ids.get(each["name"], 1)
            for each in parameters
            if each["in"] == "query" and each["required"]
        }

    def made_real(self, value, *, with_ids=True, name=""):
        """Puts our server for every address in a request, and if asked, things that exist for its ids."""
        if isinstance(value, dict):
            return {key: self.made_real(item, with_ids=with_ids, name=key) for key, item in value.items()}
        if isinstance(value, list):
            return [self.made_real(item, with_ids=with_ids) for item in value]
        if isinstance(value, str) and name.endswith("url"):
            return self.own_url
        if with_ids and isinstance(value, str) and name.endswith("_id"):
            return self.ids.get(name, value)
        if with_ids and type(value) is int and _VERSIONS.fullmatch(name):
            return None if name == "base_version" else 2 - value % 2
        return value

    def read_everything(self):
        """By address, the reply of every route that reads what is stored."""
        self.api.await_index()
        documents = f"/knowledge-bases/{self.ids['knowledge_base_id']}/documents"
        eventually(lambda: self.api.ok("GET", documents)["items"][0]["is_embedded"])
        replies = {}
        for path in (
            path for method, path in OPERATIONS if method == "get" and not _NOT_STORED.fullmatch(path)
        ):
            address = str(httpx.URL(self.path(path), params=self.query_for("get", path) or None))
            replies[address] = self.api.ok("GET", address)
        return replies


def _made_by_model(api, model, file_id):
    model.will("Hello.", admission())
    talk = Talk(api)
    assert talk.turn()["status"] == "succeeded"
    draft = api.ok("POST", "/assistant/drafts", {"file_id": file_id})
    return {"chat_id": talk.path.rpartition("/")[2], "draft_id": draft["id"]}


def _workflow(api, own_url):
    first = api.ok("PUT", WORKFLOW, AGE_CHECK)
    api.ok("PUT", WORKFLOW, _ASKING_A_GUARDIAN | {"change_reason": "A guardian may agree"})
    api.ok("POST", f"{WORKFLOW}/publish", {"version": 2, "reason": "Agreed"})
    api.ok(
        "PUT",
        f"{WORKFLOW}/checks",
        {"cases": example_body("put", "/workflows/{workflow_id}/checks")["cases"]},
    )
    finished = api.run(
        WORKFLOW, {"age": 30}, conversation_id="visit", reference="adult", callback_url=own_url
    )
    eventually(lambda: api.ok("GET", f"/runs/{finished['id']}/callbacks")["items"][0]["delivered_at"])
    waiting = api.run(WORKFLOW, {"age": 16}, conversation_id="other", reference="minor")
    api.ok("POST", f"{WORKFLOW}/publish", {"version": 1, "shadow": True, "force": True})
    hook = api.ok("POST", f"{WORKFLOW}/triggers", {"kind": "webhook", "wait": True})
    api.ok("POST", f"{WORKFLOW}/branches", {"name": "stricter"})
    api.ok("PUT", f"{WORKFLOW}?branch=stricter", {"description": "On a branch"})
    request = f"{WORKFLOW}/change-requests/1"
    api.ok("POST", f"{WORKFLOW}/change-requests", {"title": "Describe it", "branch": "stricter"})
    api.ok("POST", f"{request}/comments", {"text": "Not now"})
    api.ok("DELETE", request)  # so that it keeps its evidence
    return {
        "branch": "stricter",
        "number": "1",
        "workflow_id": first["workflow_id"],
        "edge_id": first["canvas"]["edges"][0]["id"],
        "node_id": "adult",
        "after": "adult",
        "finding_id": "unread_result-0123456789",
        "finished_run_id": finished["id"],
        "run_id": waiting["id"],
        "waiting_id": waiting["waiting"][0]["id"],
        "conversation_id": "visit",
        "backtest_id": api.ok("POST", f"{WORKFLOW}/backtests", {"version": 1})["id"],
        "trigger_id": hook["id"],
        "token": hook["path"].rpartition("/")[2],
        "chat_id": api.ok("POST", "/assistant/conversations", {})["id"],
    }


def _accounts(api):
    user = api.ok("POST", "/users", {"name": "analyst", "password": PASSWORD, "role": "editor"})
    return {
        "customer_id": api.ok("GET", "/me")["customer_id"],
        "user_id": user["id"],
        "key_id": api.ok("POST", "/keys", {"name": "spare", "role": "viewer"})["id"],
    }


def _files(api):
    base = api.ok("POST", "/knowledge-bases", {"id": "handbook", "name": "Handbook"})["id"]
    document = api.ok(
        "POST", f"/knowledge-bases/{base}/documents?filename=ages.txt", b"Minors need a guardian."
    )
    return {
        "file_id": api.ok("POST", "/files?filename=chart.png", PNG)["file_id"],
        "knowledge_base_id": base,
        "document_id": document["id"],
    }


def _named_things(api, own_url):
    activity = example_body("put", "/catalog/activities/{name}") | {"endpoint": {"url": own_url}}
    api.ok("PUT", f"/catalog/activities/{NAME}", activity)
    api.ok("PUT", f"/secrets/{NAME}", {"value": "a made-up token"})
    api.ok("PUT", f"/models/{NAME}", {"base_url": own_url, "api_key": "made-up-key"})
    return {"name": NAME}

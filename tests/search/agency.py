"""An agency's workflows, whose names are made of common words. Made 40 days ago; Sam and Lena edited some."""

from tests.canvases import START, call, canvas, chain, end, fields, node, on, path, pause
from tests.search.shop import choice, fork, formula, labelled, llm, request

PEOPLE = ("Sam", "Lena")
SECRETS = ("CRM_TOKEN", "SLACK_TOKEN", "SENDGRID_KEY", "OLD_KEY")
_CODE = {"source": "def main(inputs):\n    return {}"}


def _invoices(limit):
    rule = choice("check", "Amount check", "large", small=f"input.amount <= {limit}")
    nodes = [
        START,
        rule,
        labelled("Manager approval", pause("manager")),
        end("auto"),
        end("paid"),
        end("refused"),
    ]
    edges = chain("start", "check") + on("check", small="auto", large="manager")
    edges += on("manager", approved="paid", rejected="refused")
    made = canvas(nodes, edges, input=fields(amount="number", vendor="string"))
    return made | {"name": "Invoice approval", "tags": ["billing"]}


def _report(prompt, attempts):
    retry = {"retry": {"max_attempts": attempts}, "timeout_seconds": 60}
    nodes = [
        START,
        request(
            "fetch", "Fetch sales", "https://crm.example.com/sales", "input.region", "CRM_TOKEN", **retry
        ),
        node("table", "code", label="Build table", config=_CODE),
        llm("sum", "Write summary", "gpt-4o-mini", prompt + " {{ nodes.fetch.body }}"),
        request("slack", "Post to Slack", "https://hooks.slack.com/x", "nodes.sum.response", "SLACK_TOKEN"),
        end(summary=path("nodes.sum.response")),
    ]
    return canvas(nodes, input=fields(region="string")) | {"name": "Daily report"}


def _leads(model, *more):
    nodes = [
        START,
        request(
            "crm",
            "Look up company",
            "https://crm.example.com/find",
            "input.email",
            "CRM_TOKEN",
            timeout_seconds=5,
        ),
        llm("rate", "Rate lead", model, "Rate {{ nodes.crm.body }}"),
        *more,
        end(score=path("nodes.rate.response")),
    ]
    return canvas(nodes, input=fields(email="string", phone="string")) | {
        "name": "Lead scoring",
        "tags": ["sales"],
    }


def _refunds(days):
    rule = choice(
        "policy", "Refund policy", "review", deny=f"input.days > {days}", accept="input.amount < 50"
    )
    return fork(rule, days="integer", amount="number") | {"name": "Refund request", "tags": ["billing"]}


def _first_versions():
    welcome = [
        START,
        llm("draft", "Draft email", "claude-haiku", "Welcome {{ input.first_name }}"),
        request(
            "send", "Deliver email", "https://api.sendgrid.com/v3", "nodes.draft.response", "SENDGRID_KEY"
        ),
        end(),
    ]
    address = [
        START,
        request("maps", "Query maps", "http://maps.example.net", "input.street"),
        end(valid=path("nodes.maps.body")),
    ]
    signup = [
        START,
        labelled("Validate address", call("validate", "address", street=path("input.street"))),
        labelled("Greet customer", call("greet", "welcome", first_name=path("input.first_name"))),
        end(ok=path("nodes.validate.valid")),
    ]
    unit = node("unit", "compute", label="Unit price", inputs={"each": formula("input.total / input.units")})
    rule = choice("dear", "Too expensive?", "fine", flag="nodes.unit.each > 20")
    return {
        "invoices": _invoices(1000),
        "report": _report("Sum up", 2),
        "leads": _leads("gpt-3.5-turbo", node("log", "code", label="Log score", config=_CODE)),
        "refunds": _refunds(14),
        "welcome": canvas(welcome, input=fields(first_name="string")) | {"name": "Send welcome email"},
        "address": canvas(address, input=fields(street="string")) | {"name": "Address check"},
        "signup": canvas(signup, input=fields(street="string", first_name="string"))
        | {"name": "New customer setup"},
        "prices": fork(rule, unit, total="number", units="integer") | {"name": "Price check"},
    }


def build(api, sam, lena, let_days_pass):
    for name in SECRETS:
        api.ok("PUT", f"/secrets/{name}", {"value": f"tk-5d0e7a13c9b2{name}"})
    for workflow_id, each in _first_versions().items():
        api.ok("PUT", f"/workflows/{workflow_id}", each)
    for workflow_id in ("invoices", "refunds", "prices"):
        api.ok("POST", f"/workflows/{workflow_id}/publish", {"version": 1})
    let_days_pass(35)
    sam.ok("PUT", "/workflows/refunds", _refunds(30))
    sam.ok("POST", "/workflows/refunds/publish", {"version": 2})
    sam.ok("PUT", "/workflows/leads", _leads("gpt-4o"))
    let_days_pass(4)
    lena.ok("PUT", "/workflows/report", _report("Sum up briefly", 2))
    for units in (10, 0, 0):
        sam.run("/workflows/prices", {"total": 100, "units": units})
    let_days_pass(1)
    lena.ok("PUT", "/workflows/invoices", _invoices(2500))
    sam.ok("PUT", "/workflows/report", _report("Sum up briefly", 4))
    for days, amount in ((3, 20), (5, 10), (7, 30), (60, 20)):
        lena.run("/workflows/refunds", {"days": days, "amount": amount})
    api.run("/workflows/invoices", {"amount": 10, "vendor": "A"})
    api.ok("POST", "/workflows/leads/triggers", {"kind": "webhook"})
    api.ok(
        "POST",
        "/workflows/report/triggers",
        {"kind": "schedule", "cron": "0 3 1 6 *", "inputs": {"region": "EU"}},
    )

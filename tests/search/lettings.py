"""A letting agent's workflows. Made 40 days ago; Priya edited 20 days ago, Owen 5, and both yesterday."""

from tests.canvases import START, call, canvas, end, fields, node, path, pause
from tests.search.shop import choice, fork, formula, labelled, llm, request

PEOPLE = ("Priya", "Owen")


def _repairs(limit):
    rule = choice(
        "route", "Who approves?", "landlord", callout="input.is_leak", automatic=f"input.quote <= {limit}"
    )
    return fork(rule, is_leak="boolean", quote="number") | {"name": "Repair approval"}


def _arrears(days):
    rule = choice(
        "late", "How late?", "wait", legal="input.days_late > 60", letter=f"input.days_late > {days}"
    )
    return fork(rule, days_late="integer") | {"name": "Rent arrears"}


def _listing(model, *review):
    nodes = [
        START,
        llm("blurb", "Write advert", model, "Describe {{ input.address }}"),
        *review,
        request(
            "portal", "Upload to portal", "https://portal.example.com", "nodes.blurb.response", "PORTAL_KEY"
        ),
        end(),
    ]
    return canvas(nodes, input=fields(address="string", owner_phone="string")) | {"name": "Property listing"}


def _first_versions():
    passport = {"passport_number": path("input.passport_number")}
    rights = [
        START,
        request(
            "office", "Query register", "https://register.example.org", "input.passport_number", "GOV_TOKEN"
        ),
        end(status=path("nodes.office.body")),
    ]
    vetting = [
        START,
        labelled("Check the right to rent", call("rights", "rights", **passport)),
        llm("summary", "Summarise reference", "gpt-4o", "Sum up {{ input.reference_letter }}"),
        end(verdict=path("nodes.summary.response")),
    ]
    applicant = fields(passport_number="string", reference_letter="string")
    vet = call("vet", "vetting", reference_letter=path("input.reference_letter"), **passport)
    tenancy = [START, labelled("Vet applicant", vet), labelled("Landlord signs", pause("sign")), end()]
    share = node(
        "share", "compute", label="Rent share", inputs={"ratio": formula("input.rent / input.income")}
    )
    afford = choice("afford", "Affordable?", "accept", guarantor="nodes.share.ratio > 0.4")
    return {
        "repairs": _repairs(150),
        "arrears": _arrears(14),
        "listing": _listing("gpt-4o"),
        "rights": canvas(rights, input=fields(passport_number="string")) | {"name": "Right to rent"},
        "vetting": canvas(vetting, input=applicant) | {"name": "Tenant vetting"},
        "tenancy": canvas(tenancy, input=applicant) | {"name": "New tenancy"},
        "afford": fork(afford, share, rent="number", income="number") | {"name": "Affordability"},
    }


def build(api, priya, owen, let_days_pass):
    for name in ("PORTAL_KEY", "GOV_TOKEN"):
        api.ok("PUT", f"/secrets/{name}", {"value": f"tk-8b41c07e92d5{name}"})
    for workflow_id, each in _first_versions().items():
        api.ok("PUT", f"/workflows/{workflow_id}", each)
    for workflow_id in ("repairs", "arrears", "afford"):
        api.ok("POST", f"/workflows/{workflow_id}/publish", {"version": 1})
    let_days_pass(20)
    priya.ok("PUT", "/workflows/repairs", _repairs(250))
    priya.ok("POST", "/workflows/repairs/publish", {"version": 2})
    let_days_pass(15)
    owen.ok("PUT", "/workflows/arrears", _arrears(7))
    owen.ok("POST", "/workflows/arrears/publish", {"version": 2})
    owen.ok("PUT", "/workflows/listing", _listing("claude-haiku"))
    for days in (3, 10):
        owen.run("/workflows/arrears", {"days_late": days})
    let_days_pass(4)
    owen.ok("PUT", "/workflows/repairs", _repairs(400))
    priya.ok("PUT", "/workflows/listing", _listing("claude-haiku", labelled("Proofread", pause("proof"))))
    for income in (3000, 0, 0):
        priya.run("/workflows/afford", {"rent": 900, "income": income})
    let_days_pass(1)
    for quote in (40, 90, 120, 200, 900):
        priya.run("/workflows/repairs", {"is_leak": False, "quote": quote})

"""A rental agency, with a decision table, a canary, shared secrets, 45 days of history and runs."""

from tests.canvases import START, call, canvas, chain, end, fields, node, on, path, pause
from tests.core.tables import grid
from tests.search.shop import choice, formula, labelled, llm, request

PEOPLE = ("Priya", "Tom", "Maria")
MAIL, BANK = "https://mail.lettings.example/send", "https://bank.lettings.example"
EMAIL = {"applicant_email": path("input.applicant_email")}


def _named(name, nodes, edges=None, **inputs):
    return canvas([START, *nodes], edges, input=fields(**inputs)) | {"name": name}


def _reference(**more):
    url = "https://api.creditfile.example"
    credit = request("credit", "Pull credit file", url, "input.applicant_email", "CREDIT_KEY", **more)
    return _named("Reference check", [credit, end()], applicant_email="string")


def _screening(least):
    nodes = [
        labelled("Take references", call("reference", "reference", **EMAIL)),
        choice("afford", "Income covers rent?", "no", yes=f"input.income >= {least}"),
        llm("summary", "Summarise applicant", "gpt-4o", "Summarise {{ input.applicant_email }}"),
        request("offer", "Send offer", MAIL, "nodes.summary.response", "MAIL_KEY"),
        labelled("Accepted", end("accepted")),
        labelled("Guarantor approval", pause("guarantor")),
        labelled("Referred", end("referred")),
    ]
    edges = chain("start", "reference", "afford") + on("afford", yes="summary", no="guarantor")
    edges += chain("summary", "offer", "accepted") + on("guarantor", approved="referred")
    return _named("Tenant screening", nodes, edges, income="number", applicant_email="string")


def _repair(last):
    rules = {
        "now": ("true", "-", '"emergency"'),
        "small": ("false", "<= 200", '"handyman"'),
        "medium": ("false", "(200..1000]", '"contractor"'),
        "large": ("false", "> 1000", '"landlord"'),
    }
    table = grid(rules, ["urgent", "cost"], ["assignee"])
    route = node("route", "decision_table", label="Pick contractor", config=table)
    done = labelled(last, end(assignee=path("nodes.route.assignee")))
    return _named("Repair request", [route, done], cost="number", urgent="boolean")


def _deposit(most):
    refund = {"refund": formula("input.deposit - input.damage")}
    nodes = [
        choice("check", "Damage serious?", "no", yes=f"input.damage > {most}"),
        labelled("Open dispute", end("dispute")),
        node("calc", "compute", label="Work out refund", inputs=refund),
        request("pay", "Pay tenant", BANK, "nodes.calc.refund", "BANK_TOKEN"),
        labelled("Paid", end("paid")),
    ]
    edges = chain("start", "check") + on("check", yes="dispute", no="calc") + chain("calc", "pay", "paid")
    return _named("Deposit return", nodes, edges, damage="number", deposit="number")


def _arrears(*more):
    chasing = [
        request("statement", "Fetch statement", BANK, "input.days_late", "BANK_TOKEN"),
        llm("letter", "Draft letter", "gpt-4o", "Chase rent that is {{ input.days_late }} days late"),
        request("send", "Post letter", MAIL, "nodes.letter.response", "MAIL_KEY"),
        *more,
        labelled("Chased", end("chased")),
    ]
    late = choice("late", "Overdue?", "no", yes="input.days_late > 14")
    edges = chain("start", "late") + on("late", yes="statement", no="wait")
    edges += chain(*(each["id"] for each in chasing))
    nodes = [late, *chasing, labelled("Do nothing", end("wait"))]
    return _named("Rent arrears", nodes, edges, days_late="integer")


def _listing(model):
    write = llm("write", "Write advert", model, "Advertise {{ input.address }}")
    return _named("Listing writer", [write, end()], address="string")


def _publish(user, workflow_id, made, **how):
    version = user.ok("PUT", f"/workflows/{workflow_id}", made)["version"]
    user.ok("POST", f"/workflows/{workflow_id}/publish", {"version": version, **how})


def build(api, priya, tom, maria, let_days_pass=lambda _: None):
    for name in ("CREDIT_KEY", "MAIL_KEY", "BANK_TOKEN"):
        # No request may go to its host with these, so a run that comes to one fails without calling.
        api.ok("PUT", f"/secrets/{name}", {"value": f"tk-71c4e09ab3d5{name}", "hosts": ["localhost"]})
    text = request("text", "Text tenant", "https://sms.lettings.example", "nodes.letter.response")
    screen = labelled("Screen again", call("screen", "screening", income=path("input.income"), **EMAIL))
    renewal = _named("Lease renewal", [screen, end()], income="number", applicant_email="string")
    for user, workflow_id, made, days in (
        (priya, "reference", _reference(), 5),
        (priya, "screening", _screening(25000), 5),
        (priya, "deposit", _deposit(500), 5),
        (maria, "repair", _repair("Done"), 5),
        (tom, "arrears", _arrears(text), 5),
        (maria, "reference", _reference(retry={"max_attempts": 3}), 5),
        (priya, "renewal", renewal, 5),
        (priya, "arrears", _arrears(), 4),
        (tom, "screening", _screening(30000), 4),
    ):
        _publish(user, workflow_id, made)
        let_days_pass(days)
    tom.ok("PUT", "/workflows/listing", _listing("gpt-4o-mini"))
    let_days_pass(1)
    tom.ok("PUT", "/workflows/listing", _listing("claude-haiku"))
    maria.ok("PUT", "/workflows/deposit", _deposit(750))
    let_days_pass(1)
    for cost in (50, 80, 300, 450, 900, 4000):
        maria.run("/workflows/repair", {"cost": cost, "urgent": False})
    for damage in (800, 950, 2000, 0, 120):
        priya.run("/workflows/deposit", {"damage": damage, "deposit": 1500})
    for days in (1, 3, 7, 14):
        tom.run("/workflows/arrears", {"days_late": days})
    _publish(maria, "repair", _repair("Job booked"), share=0.2)

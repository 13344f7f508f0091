"""An office's workflows. All were made 20 days ago; Priya edited some 3 days ago, and Jonas today."""

from tests.canvases import START, call, canvas, chain, end, fields, node, on, path, pause, value
from tests.search.shop import choice, fork, formula, labelled, llm, request

PEOPLE = ("Priya", "Jonas")


def _travel(limit):
    rule = choice("limit", "Cost limit", "board", auto=f"input.cost <= {limit}", manager="input.cost <= 5000")
    return fork(rule, cost="number") | {"name": "Travel request"}


def _hiring(timeout, model):
    nodes = [
        START,
        llm("summary", "Summarise CV", "claude-sonnet", "Sum up {{ input.cv }}"),
        llm("score", "Score candidate", model, "Score {{ nodes.summary.response }}"),
        labelled("Recruiter decision", pause("decision")),
        request(
            "notify", "Notify candidate", "http://post.example.org", "input.email", timeout_seconds=timeout
        ),
        end(rating=path("nodes.score.response")),
    ]
    edges = chain("start", "summary", "score", "decision") + on("decision", approved="notify")
    made = canvas(nodes, edges + chain("notify", "done"), input=fields(cv="string", email="string"))
    return made | {"name": "Candidate screening", "tags": ["hr"]}


def _bonus(*more):
    share = node(
        "share", "compute", label="Profit share", inputs={"each": formula("input.profit / input.headcount")}
    )
    rule = choice("generous", "Generous?", "low", high="nodes.share.each > 1000")
    made = fork(rule, share, *more, profit="number", headcount="integer")
    return made | {"name": "Bonus calculation", "tags": ["finance"]}


def _minutes(*steps):
    source = {"source": "def main(inputs):\n    return {}"}
    code = [node(label.split()[0].lower(), "code", label=label, config=source) for label in steps]
    notes = llm("notes", "Transcribe notes", "gpt-4o-mini", "Tidy {{ input.notes }}")
    return canvas([START, notes, *code, end()], input=fields(notes="string")) | {"name": "Meeting minutes"}


def _first_versions():
    account = {"iban": path("input.iban")}
    patient = {"retry": {"max_attempts": 5}, "timeout_seconds": 10}
    verify = request(
        "verify", "Verify account", "https://bank.example.org", "input.iban", "BANK_KEY", **patient
    )
    payout = [
        START,
        labelled("Check bank", call("check", "bank", **account)),
        request(
            "transfer",
            "Transfer money",
            "https://pay.example.org",
            "input.amount",
            "PAY_TOKEN",
            timeout_seconds=180,
        ),
        end(reference=path("nodes.transfer.body")),
    ]
    payroll = [
        START,
        labelled(
            "Pay employee", call("pay", "payout", amount=path("input.salary"), memo=value("pay"), **account)
        ),
        llm("slip", "Write payslip", "gpt-4o", "Greet {{ input.employee_name }}"),
        request("mail", "Mail payslip", "https://post.example.org", "nodes.slip.response", "POST_KEY"),
        end(payslip=path("nodes.slip.response")),
    ]
    employee = fields(iban="string", salary="number", employee_name="string")
    leave = choice("rule", "Leave rule", "long", sick='input.kind = "sick"', short="input.days <= 10")
    return {
        "bank": canvas([START, verify, end(valid=path("nodes.verify.body"))], input=fields(iban="string"))
        | {"name": "Bank check"},
        "payout": canvas(payout, input=fields(iban="string", amount="number", memo="string"))
        | {"name": "Payout"},
        "payroll": canvas(payroll, input=employee) | {"name": "Payroll", "tags": ["finance"]},
        "hiring": _hiring(15, "gpt-4o-mini"),
        "travel": _travel(500),
        "leave": fork(leave, days="integer", kind="string") | {"name": "Leave request", "tags": ["hr"]},
        "bonus": _bonus(),
        "minutes": _minutes("Format text", "Count words"),
    }


def build(api, priya, jonas, let_days_pass):
    for name in ("BANK_KEY", "PAY_TOKEN", "POST_KEY"):
        api.ok("PUT", f"/secrets/{name}", {"value": f"tk-5d0e7a13c9b2{name}"})
    for workflow_id, each in _first_versions().items():
        api.ok("PUT", f"/workflows/{workflow_id}", each)
    for workflow_id in ("travel", "leave"):
        api.ok("POST", f"/workflows/{workflow_id}/publish", {"version": 1})
    let_days_pass(17)
    priya.ok("PUT", "/workflows/travel", _travel(800))
    priya.ok("POST", "/workflows/travel/publish", {"version": 2})
    priya.ok("PUT", "/workflows/hiring", _hiring(45, "gpt-4o-mini"))
    doubled = node("double", "compute", label="Double it", inputs={"twice": formula("input.profit * 2")})
    priya.ok("PUT", "/workflows/bonus", _bonus(doubled))
    let_days_pass(3)
    jonas.ok("PUT", "/workflows/travel", _travel(1000))
    jonas.ok("PUT", "/workflows/hiring", _hiring(45, "gpt-4o"))
    jonas.ok("PUT", "/workflows/minutes", _minutes("Format text"))
    for cost in (100, 100, 100, 100, 2000):
        api.run("/workflows/travel", {"cost": cost})
    for days, kind in ((2, "holiday"), (3, "sick")):
        priya.run("/workflows/leave", {"days": days, "kind": kind})
    for headcount in (1, 0, 0, 0):
        api.run("/workflows/bonus", {"profit": 5000, "headcount": headcount})
    api.ok("POST", "/workflows/hiring/triggers", {"kind": "webhook"})
    inputs = {"iban": "XX00", "salary": 1, "employee_name": "A"}
    api.ok("POST", "/workflows/payroll/triggers", {"kind": "schedule", "cron": "0 3 1 6 *", "inputs": inputs})

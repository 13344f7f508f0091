"""A small library with settings, calls, a history and runs."""

from tests.canvases import (
    START,
    below,
    call,
    canvas,
    chain,
    each_of,
    effect,
    end,
    fields,
    inside,
    loan,
    node,
    on,
    path,
    pause,
    post,
    value,
)

NAMES = {
    "age": "Age calculator",
    "identity": "Identity check",
    "onboarding": "Onboarding",
    "refund": "Refund approval",
    "expense": "Expense claims",
    "digest": "Daily digest",
    "twin": "Weekly digest",
}


def refund(limit):
    made = loan(limit)
    made["nodes"][2]["label"] = "Refund threshold"
    return made


def _canvases():
    born = {"date_of_birth": path("input.date_of_birth")}
    person = fields(date_of_birth="string", nickname="string")
    vendor = post(
        "vendor",
        "https://kyc.example.com/check",
        {"object": born},
        inputs={"bearer_token": {"secret": "KYC_TOKEN"}},
        retry={"max_attempts": 3},
    )
    checks = [START, call("call", "age", **born), vendor, post("ping", "http://status.example.com")]
    greet = effect("greet", path("input.nickname"), config={"model": "gpt-4o"})
    welcome = [
        START,
        call("call", "identity", nickname=value("x"), **born),
        greet,
        pause("review"),
        post("tell", "https://crm.example.com"),
    ]
    claims = [
        START,
        below("small", "input.amount", 100),
        pause("manager"),
        end("paid", result=value(1)),
        end("sent", result=value(2)),
    ]
    digest = [
        START,
        each_of("each", value(["a"])),
        *inside("each", effect("write", config={"model": "gpt-3.5-turbo"})),
        post("mail", "https://mail.example.com"),
        end(),
    ]
    digest = canvas(digest, chain("start", "each", "mail", "done"))
    return {
        "age": canvas([START, end(result=value(40))], input=fields(date_of_birth="string")),
        "identity": canvas([*checks, end(result=path("nodes.call.result"))], input=person),
        "onboarding": canvas([*welcome, end(result=path("nodes.greet.response"))], input=person),
        "refund": refund(0.4),
        "expense": canvas(
            claims,
            chain("start", "small") + on("small", yes="paid", no="manager") + on("manager", approved="sent"),
            input=fields(amount="number", note="string"),
        ),
        "digest": digest | {"tags": ["mail"]},
        "twin": digest,
    }


def build(api, tuner):
    """`tuner` is another person. Returns the time at which only the first version of the refunds was live."""
    api.ok("PUT", "/secrets/KYC_TOKEN", {"value": "tk-5d0e7a13c9b2f846"})
    for workflow_id, made in _canvases().items():
        api.ok("PUT", f"/workflows/{workflow_id}", made | {"name": NAMES[workflow_id]})
    then = api.ok("POST", "/workflows/refund/publish", {"version": 1})["published_at"]
    for income in (100, 100, 100, 0, 0):
        api.run("/workflows/refund", {"income": income, "debt": 10})
    api.run("/workflows/age", {"date_of_birth": "1980-02-29"})
    tuner.ok("PUT", "/workflows/refund", refund(0.3) | {"name": NAMES["refund"]})
    tuner.ok("POST", "/workflows/refund/publish", {"version": 2})
    last = refund(0.3) | {"name": NAMES["refund"]}
    api.ok("GET", "/workflows/refund")
    api.ok(
        "PUT",
        "/workflows/refund",
        last | {"nodes": [*last["nodes"], node("later", "code", config={"source": "x"})]},
    )
    api.ok("POST", "/workflows/age/publish", {"version": 1})
    api.ok("POST", "/workflows/expense/triggers", {"kind": "webhook"})
    api.await_index()
    return then

"""A shop's workflows, with formulas, three authors, publications and runs."""

from tests.canvases import START, call, canvas, chain, end, fields, node, on, path, pause, post, value

PEOPLE = ("Maria", "Tom")


def formula(text):
    return {"formula": text}


def labelled(label, made):
    return made | {"label": label}


def choice(node_id, label, otherwise, **branches):
    tried = [{"outcome": outcome, "when": formula(text)} for outcome, text in branches.items()]
    return node(node_id, "condition", label=label, config={"branches": tried, "otherwise": otherwise})


def fork(decision, *before, **inputs):
    """The decision leads to an end for each of its outcomes, which has the outcome's name."""
    outcomes = [each["outcome"] for each in decision["config"]["branches"]] + [
        decision["config"]["otherwise"]
    ]
    line = [START, *before, decision]
    edges = chain(*(each["id"] for each in line)) + on(decision["id"], **{name: name for name in outcomes})
    return canvas(
        [*line, *(end(name, result=value(name)) for name in outcomes)], edges, input=fields(**inputs)
    )


def llm(node_id, label, model, prompt):
    return node(node_id, "llm", label=label, config={"model": model}, inputs={"prompt": {"template": prompt}})


def request(node_id, label, url, body, secret=None, **more):
    token = {"bearer_token": {"secret": secret}} if secret else {}
    return post(node_id, url, path(body), label=label, inputs=token, **more)


def _shipping(limit, *before):
    band = choice(
        "band", "Weight band", "freight", light="input.weight <= 2", parcel=f"input.weight <= {limit}"
    )
    return fork(band, *before, weight="number") | {"name": "Shipping fee"}


def _canvases():
    postcode = {"postcode": path("input.postcode")}
    geo = request("geo", "Geocode", "http://geo.example.com/find", "input.postcode")
    fraud = [
        START,
        labelled("Locate buyer", call("locate", "postcode", **postcode)),
        request(
            "bureau",
            "Ask the bureau",
            "https://bureau.example.com",
            "input.card_number",
            "BUREAU_KEY",
            retry={"max_attempts": 3},
        ),
        end(score=path("nodes.bureau.body")),
    ]
    checkout = [
        START,
        labelled("Screen order", call("screen", "fraud", card_number=path("input.card_number"), **postcode)),
        request(
            "charge",
            "Charge card",
            "https://pay.example.com",
            "input.card_number",
            "PAY_KEY",
            timeout_seconds=20,
        ),
        llm("thank", "Write receipt", "gpt-4o", "Thank {{ input.customer_name }}"),
        request("mail", "Send receipt", "https://mail.example.com", "nodes.thank.response", "MAIL_KEY"),
        end(receipt=path("nodes.thank.response")),
    ]
    support = [
        START,
        llm("draft", "Draft reply", "claude-haiku", "Answer {{ input.ticket }}"),
        labelled("Staff review", pause("review")),
        request("reply", "Post reply", "https://mail.example.com", "nodes.draft.response", "MAIL_KEY"),
        end(),
    ]
    newsletter = [
        START,
        llm("ideas", "Pick topics", "gpt-4o", "List topics"),
        llm("copy", "Write copy", "gpt-4o", "Write about {{ nodes.ideas.response }}"),
        node("tidy", "code", label="Tidy HTML", config={"source": "def main(inputs):\n    return {}"}),
        end(),
    ]
    ratio = node(
        "ratio", "compute", label="Debt ratio", inputs={"share": formula("input.debt / input.income")}
    )
    return {
        "postcode": canvas([START, geo, end(place=path("nodes.geo.body"))], input=fields(postcode="string"))
        | {"name": "Postcode lookup"},
        "fraud": canvas(
            [*fraud, end("unscored", score=value(None))],
            chain("start", "locate", "bureau", "done") + on("bureau", error="unscored"),
            input=fields(card_number="string", postcode="string"),
        )
        | {"name": "Fraud screen"},
        "checkout": canvas(
            checkout, input=fields(card_number="string", postcode="string", customer_name="string")
        )
        | {"name": "Checkout"},
        "support": canvas(
            support,
            chain("start", "draft", "review") + on("review", approved="reply") + chain("reply", "done"),
            input=fields(ticket="string"),
        )
        | {"name": "Support reply"},
        "newsletter": canvas(newsletter) | {"name": "Newsletter"},
        "shipping": _shipping(20),
        "discount": fork(
            choice("big", "Large order?", "full", reduced="input.quantity * 2 > 300"), quantity="integer"
        )
        | {"name": "Bulk discount"},
        "credit": fork(
            choice("safe", "Low debt?", "refuse", grant="nodes.ratio.share < 0.4"),
            ratio,
            debt="number",
            income="number",
        )
        | {"name": "Credit limit"},
        "stock": fork(
            choice("short", "Running out?", "enough", reorder="input.stock < input.minimum"),
            stock="integer",
            minimum="integer",
        )
        | {"name": "Restocking"},
    }


def build(api, maria, tom, _let_days_pass=None):
    for name in ("BUREAU_KEY", "PAY_KEY", "MAIL_KEY"):
        api.ok("PUT", f"/secrets/{name}", {"value": f"tk-5d0e7a13c9b2{name}"})
    made = _canvases()
    for workflow_id, each in made.items():
        api.ok("PUT", f"/workflows/{workflow_id}", each)
    for workflow_id in ("shipping", "discount", "credit"):
        api.ok("POST", f"/workflows/{workflow_id}/publish", {"version": 1})
    maria.ok("PUT", "/workflows/shipping", _shipping(30))
    maria.ok("POST", "/workflows/shipping/publish", {"version": 2})
    rounded = node("rounded", "compute", label="Round up", inputs={"kilos": formula("ceiling(input.weight)")})
    tom.ok("PUT", "/workflows/shipping", _shipping(30, rounded))
    untidy = [each for each in made["newsletter"]["nodes"] if each["id"] != "tidy"]
    made["support"]["nodes"][1]["config"]["model"] = "claude-sonnet"
    tom.ok("PUT", "/workflows/support", made["support"])
    maria.ok("PUT", "/workflows/newsletter", canvas(untidy) | {"name": "Newsletter"})
    for weight in (1, 1, 1, 1, 5, 6):
        api.run("/workflows/shipping", {"weight": weight})
    for income in (100, 0, 0):
        api.run("/workflows/credit", {"debt": 10, "income": income})
    api.run("/workflows/discount", {"quantity": 200})
    api.ok("POST", "/workflows/checkout/triggers", {"kind": "webhook"})
    api.ok("POST", "/workflows/newsletter/triggers", {"kind": "schedule", "cron": "0 3 1 6 *"})
    api.await_index()

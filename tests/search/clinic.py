"""A clinic's workflows. Made 30 days ago; Noor edited some 8 days ago, and Felix 2 days ago and today."""

from tests.canvases import START, call, canvas, chain, end, fields, node, on, path, pause
from tests.search.shop import choice, fork, formula, labelled, llm, request

PEOPLE = ("Noor", "Felix")


def _triage(fever):
    rule = choice(
        "urgency",
        "How urgent?",
        "routine",
        emergency="input.chest_pain",
        soon=f"input.temperature >= {fever}",
    )
    return fork(rule, chest_pain="boolean", temperature="number") | {
        "name": "Patient triage",
        "tags": ["clinical"],
    }


def _reminder(name, host, **more):
    nodes = [
        START,
        llm("word", "Word the text", "mistral-small", "Remind {{ input.patient_name }}"),
        request("sms", "Send SMS", f"https://{host}/send", "nodes.word.response", "SMS_KEY", **more),
        node("note", "code", label="Note delivery", config={"source": "def main(inputs):\n    return {}"}),
        end(),
    ]
    return canvas(nodes, input=fields(patient_name="string", mobile="string")) | {"name": name}


def _claims(*review):
    nodes = [
        START,
        labelled("Check cover", call("cover", "insurance", policy_number=path("input.policy_number"))),
        llm("codes", "Suggest codes", "gpt-4o", "Code {{ input.diagnosis }}"),
        request("file", "File claim", "https://claims.example.com", "nodes.codes.response", "INSURER_TOKEN"),
        end(reference=path("nodes.file.body")),
        *review,
    ]
    edges = chain("start", "cover", "codes", "doctor" if review else "file") + chain("file", "done")
    edges += on("doctor", approved="file") if review else []
    made = canvas(nodes, edges, input=fields(policy_number="string", diagnosis="string"))
    return made | {"name": "Claim submission", "tags": ["billing"]}


def _first_versions():
    ask = request(
        "ask",
        "Ask insurer",
        "http://cover.example.com",
        "input.policy_number",
        "INSURER_TOKEN",
        retry={"max_attempts": 4},
    )
    cover = [START, ask, end(covered=path("nodes.ask.body")), end("unknown")]
    dose = node(
        "dose", "compute", label="Dose per kilo", inputs={"each": formula("input.milligrams / input.weight")}
    )
    safe = choice("safe", "Within range?", "dispense", warn="nodes.dose.each > 15")
    fee = choice("payer", "Who pays?", "full", free='input.plan = "public"', reduced="input.age >= 65")
    discharge = [
        START,
        labelled(
            "Bill insurer",
            call(
                "bill", "claims", policy_number=path("input.policy_number"), diagnosis=path("input.diagnosis")
            ),
        ),
        end(),
    ]
    return {
        "triage": _triage(39),
        "remind": _reminder("Appointment reminder", "sms.example.com"),
        "recall": _reminder("Vaccine recall", "sms.example.com"),
        "insurance": canvas(
            cover,
            chain("start", "ask", "done") + on("ask", error="unknown"),
            input=fields(policy_number="string"),
        )
        | {"name": "Insurance lookup"},
        "claims": _claims(labelled("Doctor sign-off", pause("doctor"))),
        "dosage": fork(safe, dose, milligrams="number", weight="number")
        | {"name": "Dosage check", "tags": ["clinical"]},
        "fees": fork(fee, plan="string", age="integer") | {"name": "Consultation fee", "tags": ["billing"]},
        "discharge": canvas(discharge, input=fields(policy_number="string", diagnosis="string"))
        | {"name": "Discharge"},
    }


def build(api, noor, felix, let_days_pass):
    for name in ("SMS_KEY", "INSURER_TOKEN"):
        api.ok("PUT", f"/secrets/{name}", {"value": f"tk-5d0e7a13c9b2{name}"})
    for workflow_id, each in _first_versions().items():
        api.ok("PUT", f"/workflows/{workflow_id}", each)
    for workflow_id in ("triage", "dosage", "fees"):
        api.ok("POST", f"/workflows/{workflow_id}/publish", {"version": 1})
    let_days_pass(22)
    noor.ok("PUT", "/workflows/triage", _triage(38.5))
    noor.ok("POST", "/workflows/triage/publish", {"version": 2})
    noor.ok(
        "PUT", "/workflows/remind", _reminder("Appointment reminder", "text.example.net", timeout_seconds=8)
    )
    let_days_pass(6)
    felix.ok("PUT", "/workflows/claims", _claims())
    for weight in (70, 0, 10):
        felix.run("/workflows/dosage", {"milligrams": 500, "weight": weight})
    let_days_pass(2)
    felix.ok("PUT", "/workflows/triage", _triage(38))
    for temperature in (37, 37, 36.5, 40):
        noor.run("/workflows/triage", {"chest_pain": False, "temperature": temperature})
    api.ok("POST", "/workflows/discharge/triggers", {"kind": "webhook"})
    inputs = {"patient_name": "A", "mobile": "0"}
    api.ok("POST", "/workflows/remind/triggers", {"kind": "schedule", "cron": "0 3 1 6 *", "inputs": inputs})

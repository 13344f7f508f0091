"""Workflows to ask the assistant for. Each is judged only by what it gives when it is run."""

from dataclasses import dataclass

import pytest

from tests.assistant.support import Talk


@dataclass
class Task:
    messages: list[str]
    cases: list[tuple[dict, object]]
    """Inputs, and the result that they must give."""

    def attempt(self, api):
        """Returns what is wrong with the workflow that the assistant builds."""
        talk = Talk(api)
        turns = [talk.turn(message) for message in self.messages]
        if not (workflow_id := api.ok("GET", talk.path)["workflow_id"]):
            return [f"no workflow was made: {turns[-1]['error'] or turns[-1]['reply']}"]
        faults = []
        for inputs, expected in self.cases:
            run = api.post(f"/workflows/{workflow_id}/runs", json={"inputs": inputs}).json()
            if (run.get("output") or {}).get("result") != expected:
                given = run.get("output") or run.get("error") or run.get("detail")
                faults.append(f"{inputs} should give {expected!r}, not {given}")
        return faults


TASKS = {
    "threshold": Task(
        ['Build a workflow with a number input Age. It gives "admit" from 18 on, and otherwise "refuse".'],
        [({"Age": 17.5}, "refuse"), ({"Age": 18}, "admit"), ({"Age": 70}, "admit")],
    ),
    "formula": Task(
        ["Build a workflow with the number inputs kg and cm, which gives the body mass index as a number."],
        [({"kg": 81, "cm": 180}, pytest.approx(25)), ({"kg": 45, "cm": 150}, pytest.approx(20))],
    ),
    "bands": Task(
        [
            (
                'Build a workflow with a number input score. It gives "A" from 90 on, "B" from 75 on, '
                '"C" from 50 on, and otherwise "F".'
            )
        ],
        [({"score": score}, grade) for score, grade in zip((90, 89, 75, 74, 50, 49), "ABBCCF", strict=True)],
    ),
    "combined": Task(
        [
            (
                "Build a loan check with the number inputs income and debt and the boolean input employed. "
                'It gives "approve" if they are employed and debt divided by income is under 0.4, and '
                'otherwise "decline". An income of 0 is declined too, and must not fail.'
            )
        ],
        [
            ({"income": 100, "debt": 39, "employed": True}, "approve"),
            ({"income": 100, "debt": 40, "employed": True}, "decline"),
            ({"income": 100, "debt": 0, "employed": False}, "decline"),
            ({"income": 0, "debt": 5, "employed": True}, "decline"),
        ],
    ),
    "text": Task(
        [
            (
                "Build a workflow with a text input name, and an input language that is en or fr. "
                'For the name Ada it gives "Hello, Ada" or "Bonjour, Ada", and likewise for any other.'
            )
        ],
        [
            ({"name": "Bo", "language": "en"}, "Hello, Bo"),
            ({"name": "Zoë", "language": "fr"}, "Bonjour, Zoë"),
        ],
    ),
    "revision": Task(
        [
            "Build a workflow with a number input total. It gives the postage: 0 from 50 on, otherwise 5.",
            "Raise the limit to 80, and add a boolean input member. Members never pay postage.",
        ],
        [
            ({"total": 60, "member": False}, 5),
            ({"total": 80, "member": False}, 0),
            ({"total": 1, "member": True}, 0),
        ],
    ),
}

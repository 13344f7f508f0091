"""A newcomer's slips are answered with what to write instead."""

import pytest

from tests.canvases import loan

_NO_PREFIX = {"input": "debt", "output": "output.result", "direction": "never_rises"}


@pytest.mark.parametrize(
    ("inputs", "ending"),
    [
        ({"income": 1, "Debt": 1}, "Check the spelling of 'debt', capitals included."),
        ({"income": "$3,000", "debt": "40%"}, '". Write a number plainly, such as 300000, or 0.4 for 40%.'),
        ({"income": 1}, "debt: is required."),
    ],
)
def test_a_slip_in_the_inputs(api, inputs, ending):
    assert api.post(f"{api.create(loan())}/runs", json={"inputs": inputs}).json()["detail"].endswith(ending)


@pytest.mark.parametrize(
    ("checks", "hint"),
    [
        ({"rules": [{"name": "a", "monotonic": _NO_PREFIX}]}, "such as input.debt"),
        ({"cases": [{"name": "a", "expect": {"Rate": 1}}]}, "/expect/Rate: There is no such field here."),
    ],
)
def test_a_slip_in_the_checks(api, checks, hint):
    assert hint in api.put(f"{api.create(loan())}/checks", json=checks).json()["detail"]

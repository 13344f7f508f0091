"""Parameters are written as the specification's table of examples has them."""

import pytest

from edgewise_core.nodes.api_operation import Parameter
from edgewise_core.values import NodeFailure
from edgewise_executor.effects.apis import styles

VALUES = "blue", ["blue", "black"], {"R": 100, "G": 200}


def written(place, style, explode, value, **more):
    parameter = Parameter(name="color", location=place, style=style, explode=explode, **more)
    if place == "query":
        return "&".join(map("=".join, styles.in_form(parameter, value)))
    return (styles.in_path if place == "path" else styles.in_header)(parameter, value)


@pytest.mark.parametrize(
    ("place", "style", "explode", "expected"),
    [
        ("path", "matrix", False, ";color=blue ;color=blue,black ;color=R,100,G,200"),
        ("path", "matrix", True, ";color=blue ;color=blue;color=black ;R=100;G=200"),
        ("path", "label", False, ".blue .blue,black .R,100,G,200"),
        ("path", "label", True, ".blue .blue.black .R=100.G=200"),
        ("path", "simple", False, "blue blue,black R,100,G,200"),
        ("header", "simple", True, "blue blue,black R=100,G=200"),
        ("query", "form", False, "color=blue color=blue,black color=R,100,G,200"),
        ("query", "form", True, "color=blue color=blue&color=black R=100&G=200"),
        ("query", "spaceDelimited", False, "color=blue color=blue%20black color=R%20100%20G%20200"),
        ("query", "pipeDelimited", False, "color=blue color=blue%7Cblack color=R%7C100%7CG%7C200"),
    ],
)
def test_each_style(place, style, explode, expected):
    assert [written(place, style, explode, each) for each in VALUES] == expected.split()


def test_text_stays_text_and_numbers_stay_plain():
    assert written("query", "form", False, ["a,b", "c&d=é+"]) == "color=a%2Cb,c%26d%3D%C3%A9%2B"
    assert written("query", "form", True, "a/b&c#d", allow_reserved=True) == "color=a/b%26c%23d"
    assert written("query", "form", True, {"a": [1]}, is_json=True) == "color=%7B%22a%22%3A%5B1%5D%7D"
    assert written("query", "deepObject", True, {"a": {"b": [True]}}) == "color%5Ba%5D%5Bb%5D%5B0%5D=true"
    assert written("path", "simple", False, [5.0, 1e-7, 1e21]) == f"5,0.0000001,{10**21}"


@pytest.mark.parametrize(
    "case",
    [
        ("query", "spaceDelimited", False, ["New York"]),
        ("query", "pipeDelimited", False, ["a|b"]),
        ("query", "form", True, [["nested"]]),
        ("query", "deepObject", True, {"a][b": 1}),
        ("header", "simple", False, ["a,b"]),
        ("path", "label", True, ["a.b"]),
    ],
)
def test_what_would_be_misread_is_refused(case):
    with pytest.raises(NodeFailure, match="color cannot be sent"):
        written(*case)


@pytest.mark.parametrize("text", ["", ".", ".."])
def test_a_value_cannot_lead_to_another_path(text):
    with pytest.raises(NodeFailure, match="another address"):
        styles.path_with("/users/{id}/keys", {"id": text})

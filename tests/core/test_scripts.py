"""What is extracted by a pattern is whole in every script."""

import pytest

from tests.canvases import canvas, end, node, path
from tests.core.support import run


def extracted(pattern, text, **more):
    config = {"method": "regex", "parameters": [{"name": "it", "pattern": pattern}]}
    step = node("n", "parameter_extractor", config=config, inputs={"source": path("input.text")})
    return run(canvas([step, end(it=path("nodes.n.it"))]), {"text": text}, **more).result


@pytest.mark.parametrize(
    ("pattern", "text", "found"),
    [
        (r"Name: (\w+)", "Name: Zoë Smith", "Zoë"),
        (r"\w+", "Zoe\u0308.", "Zoe\u0308"),
        (r"[\w-]+", "(Müller-Lüdenscheidt)", "Müller-Lüdenscheidt"),
        (r"[\w-.]+", "é-a.b,c", "é-a.b"),
        (r"[[:digit:]\w]+", "дж1!", "дж1"),
        (r"EUR\s(\d+)", "EUR\u00a012", "12"),
        (r"\Q\w\E\\w", "é\\w\\w", "\\w\\w"),
        (r"\b\d+\b", "订单12345号", "12345"),
    ],
)
def test_a_class_covers_all_scripts(pattern, text, found):
    assert extracted(pattern, text).output == {"it": found}


def test_a_word_boundary_inside_a_word_fails():
    assert extracted(r"\b\w+\b", "Zoë Smith").code == "invalid_pattern"


def test_a_run_of_the_first_release_replays_as_it_ran():
    assert extracted(r"\b\w+\b", "Zoë", revision=0).output == {"it": "Zo"}

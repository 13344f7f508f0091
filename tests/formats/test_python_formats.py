"""An export checks the formats of a contract as the engine does, or is refused."""

import random

import pytest

from edgewise_authoring.formats.python.runtime import formats
from edgewise_core.values.schemas import Checker
from edgewise_platform.refusals import Invalid
from tests.canvases import canvas, end, fields, path
from tests.formats.support import exported, in_python, load

EXAMPLES = {
    "date": ["2024-02-29", "1900-02-28", "0000-12-31", "2026-10-30"],
    "time": ["23:59:60Z", "01:29:60.5+01:30", "15:59:60-08:00", "09:30:00.123z"],
    "date-time": ["2026-07-01T10:00:00+02:00", "2016-12-31t23:59:60Z", "2024-02-29T00:00:00.5Z"],
    "duration": ["P1Y2M3DT4H5M6S", "P2W", "PT1M", "P1Y3D", "PT1H5S", "P1DT0.5S", "-P1D"],
    "uuid": ["00000000-0000-7000-8000-00000000aBcD"],
    "ipv4": ["192.0.2.1", "0.10.255.99"],
    "ipv6": ["2001:db8::1", "::ffff:192.0.2.1", "1:2:3:4:5:6:7:8", "1:2:3:4:5:6:7::", "fe80::1%1"],
    "uri": ["https://a:b@example.com:80/a%20b?c=d#e", "urn:a:b", "x://[2001:db8::1]/", "x://[v1.a]", "x:/"],
    "email": [
        *("a.b+c@example.com", '"a b\\"c"@x-y.example', "a@[192.0.2.1]", "a@[IPv6:::1]", "a@b"),
        *(
            f"{'a' * 64}@{'b' * 63}.example",
            "Al <a@example.com>",
            "a@ab--c.example",
            "é@ab-cd.example",
        ),
    ],
}


def misspelt(chance, text):
    for _ in range(chance.choice([0, 1, 1, 2])):
        at = chance.randrange(len(text) + 1)
        letter = chance.choice(["", *text, *'0123456789 \t\n.-+_:%@[]<\\"é\u0661TZ'])
        text = text[:at] + letter + text[at + chance.choice([0, 1]) :]
    return text


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_format_is_judged_as_the_engine_judges_it(name):
    chance, checker = random.Random(0), Checker({"format": name})
    has_format = getattr(formats, f"has_{name.replace('-', '_')}_format")
    texts = {misspelt(chance, chance.choice(EXAMPLES[name])) for _ in range(4000)}
    texts = {text for text in texts if '"' not in text.rpartition(" <")[0]}  # these get no verdict
    assert (
        sorted(
            (text, has_format(text)) for text in texts if has_format(text) == bool(checker.violations(text))
        )
        == []
    )


def taking(name):
    return canvas([end(result=path("input.x"))], input=fields(x={"type": "string", "format": name}))


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_input_must_have_its_format(name):
    module = load(exported(taking(name)))
    assert module.run({"x": EXAMPLES[name][0]}) == {"result": EXAMPLES[name][0]}
    assert in_python(module, {"x": "soon"}) == "invalid_inputs"


@pytest.mark.parametrize("address", ["a@xn--bcher-kva.example", '"Al" <a@example.com>'])
def test_an_address_that_only_the_engine_can_check_gets_no_verdict(address):
    assert in_python(load(exported(taking("email"))), {"x": address}) == "cannot_check"


def test_a_format_that_only_the_engine_can_check_is_refused():
    with pytest.raises(Invalid, match="the format iri"):
        exported(taking("iri"))
    assert load(exported(taking("of our own"))).run({"x": "soon"}) == {"result": "soon"}

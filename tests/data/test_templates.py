import json
from decimal import Decimal

import jinja2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise_core.language.jinja import fuel
from edgewise_core.language.jinja.rendering import compile_template
from edgewise_core.values import NodeFailure
from edgewise_core.values.limits import Limits
from edgewise_core.values.meter import Budget
from tests.canvases import canvas, end, node, path
from tests.core.support import diagnostics, run

DATA = {
    "name": "Zoë",
    "note": "<b>a</b>\nb",
    "loans": [{"kind": "car", "sum": 1200.5}, {"kind": "home", "sum": 90000}, {"kind": "car", "sum": 300}],
    "rates": {"car": 7, "home": None},
}
BIG = {"text": "a" * 20_000, "list": [1], "keys": {"{": 1}}
DOUBLED = "{% set n = namespace(a=(1,)) %}{% for _ in range(60) %}{% set n.a = (n.a, n.a) %}{% endfor %}"


def render(source, inputs):
    return compile_template(source, trim_blocks=False).render(inputs, 1_000_000)


def failure(source, inputs):
    with pytest.raises(NodeFailure) as raised:
        render(source, inputs)
    return raised.value


def templating(source, **config):
    template = node("t", "template", config={"source": source, **config}, inputs={"v": path("input.v")})
    return canvas([template, end(text=path("nodes.t.output"))])


@pytest.mark.parametrize(
    "source",
    [
        (
            "{{ name }} {{ nobody }} {{ rates }} {{ rates.home }}"
            " {{ loans[0].sum }} {{ loans[-1]['kind'][:2] }}\n"
        ),
        (
            "{% for l in loans if l.sum > 500 %}{{ loop.index }}/{{ loop.length }}"
            "{{ loop.cycle(';', '.') }}{% endfor %}"
        ),
        (
            "{% for kind, some in loans | groupby('kind') %}{{ kind }}"
            "={{ some | sum(attribute='sum') }} {% endfor %}"
        ),
        "{{ loans | selectattr('kind', 'eq', 'car') | map(attribute='sum') | map('round') | join(', ') }}",
        (
            "{{ loans | sort(attribute='sum') | first | tojson(indent=2) }}"
            " {{ loans | batch(2, 0) | list | length }}"
        ),
        (
            "{{ '%.1f%% of %5s' | format(2.56, name) }}"
            " {{ '{:,.2f} {n}'.format(1234.5, n=name) }} {{ '%03d' % 7 }}"
        ),
        "{{ note | e }} {{ note | striptags }} {{ note | indent(2) }} {{ note.replace('\n', ' ').split() }}",
        (
            "{% for k, v in rates.items() %}"
            "{{ k ~ ':' ~ (v if v is not none else '-') }}{% endfor %}{{ rates.get('x', 1) }}"
        ),
        (
            "{% set n = namespace(s=0) %}{% for l in loans %}"
            "{% set n.s = n.s + l.sum %}{% endfor %}{{ n.s // 2 ** 3 }}"
        ),
        (
            "{% macro row(x, by='*') %}{{ by * 2 }}{{ x }}{{ caller() }}"
            "{% endmacro %}{% call row(name) %}!{% endcall %}"
        ),
        (
            "{% for x in [[1, [2]], 3] recursive %}"
            "{{ loop(x) if x is iterable else x }}{% else %}none{% endfor %}"
        ),
        "{% filter upper %}{{ nobody | default(name) }}{% endfilter %} {{ 'car' in rates }} {{ 1 < 2 < 3 }}",
        (
            "{% set out = [] %}{% for l in loans %}{% set _ = out.append(l.kind) %}"
            "{% endfor %}{{ out | unique | list }}"
        ),
    ],
)
def test_a_template_gives_what_jinja2_gives(source):
    binary = compile_template(source, trim_blocks=False).render(DATA, 1_000_000, is_binary=True)
    assert render(source, DATA) == binary == jinja2.Template(source).render(DATA)


@given(
    st.lists(
        st.sampled_from(["{{ 7 * 7 }}", "{% raw %}", "{#", '"', "'", "\\", "\r\n", "\n", "<", "%s", "é"])
    )
)
def test_a_value_is_printed_and_never_evaluated(pieces):
    text = "".join(pieces)
    printed, quoted = (
        run(templating("{{ v }}|{{ v | tojson }}"), {"v": text}).result.output["text"].split("|")
    )
    assert printed == json.loads(quoted) == text


def test_tags_leave_no_blank_lines_if_asked():
    source = "  {% for x in v %}\n- {{ x }}\n  {% endfor %}\n"
    assert run(templating(source, trim_blocks=True), {"v": [1, 2]}).result.output == {"text": "- 1\n- 2\n"}


def test_a_template_cannot_change_what_other_nodes_read():
    inputs = {"v": {"items": [1]}}
    assert render("{% do v.items.append(2) %}{{ v.items }}", inputs) == "[1, 2]"
    assert inputs == {"v": {"items": [1]}}


@pytest.mark.parametrize(
    "source",
    [
        "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
        "{% for a in text %}{% for b in text if false %}{% endfor %}{% endfor %}",
        "{% for a in text %}{{ text }}{% endfor %}",
        "{% macro f(n) %}{{ f(n) }}{% endmacro %}{{ f(1) }}",
        "{% for _ in range(60) %}{% do list.extend(list) %}{% endfor %}",
        "{% do list.append(list) %}{{ list }}",
        *(DOUBLED + use for use in ("{{ n.a }}", "{{ n.a == n.a }}", "{{ keys[n.a] }}", "{% do {n.a: 1} %}")),
        *(
            f"{{{{ ({value}) | length }}}}"
            for value in (
                "text * 10**9",
                "list * 10**9",
                "9 ** (9 ** 9)",
                "1 | round(10**9, 'ceil')",
                "([text] * 9999) | tojson",
                "[list] | tojson(indent=10**9)",
                "text | replace('a', text)",
                "[text] | map('replace', 'a', text)",
                "text.join(text)",
                "(text ~ text) | batch(1)",
                "(text ~ text) | sort",
                "[].extend(text ~ text)",
                "text | center(10**9)",
                "text | indent(10**9)",
                "list | batch(10**9, 0)",
                "'%999999999s' % 1",
                "'{0[{]:999999999}'.format(keys)",
                "('{0}' * 9999).format(text)",
            )
        ),
    ],
)
def test_no_template_can_stall_or_exhaust_the_host(source, monkeypatch):
    monkeypatch.setattr(fuel, "FUEL", 30_000)
    assert failure(source, BIG).code == "limit_exceeded"


@pytest.mark.parametrize(
    "source",
    [
        "{{ name.__class__.__mro__ }}",
        "{{ range }}",
        "{{ '{0.__class__.x}'.format(name) }}",
        "{{ [name] | map(attribute='upper.x') | list }}",
        "{{ name.encode() }}",
        "{{ self }}",
        "{{ '%*s' % (999999999, 1) }}",
        "{% set n = namespace() %}{% set n.a = n %}{{ n }}",
    ],
)
def test_only_data_can_be_reached(source):
    assert failure(source, DATA).code == "template_failed"


def test_a_failure_names_its_line_and_cause():
    assert failure("a\n{{ 1 / rates.x.y }}", DATA).message == (
        "The template failed at line 2: 'dict object' has no attribute 'x'."
    )


@pytest.mark.parametrize(
    ("source", "code", "words"),
    [
        ("a\n{% if v %}", "invalid_config", "Line 2"),
        ("{{ v | random }}", "invalid_config", "No filter named 'random'"),
        ("{% include 'a' %}", "invalid_config", "include is not available"),
        ("{{ 1" + " + 1" * 5000 + " }}", "invalid_config", "nested too deeply"),
        ("{{ v }}" * 10_001, "invalid_config", "10,000 parts"),
        ("{% for x in range(v) %}{{ x }}{{ nmae }}{% endfor %}", "unbound_variable", "reads nmae,"),
    ],
    ids=lambda case: case[:20],
)
def test_mistakes_are_named_on_save(source, code, words):
    assert [found.code for found in diagnostics(templating(source)) if words in found.message] == [code]


@pytest.mark.parametrize(
    ("source", "needed"),
    [
        ("{% if v %}{% set a = 1 %}{% else %}{% set a %}2{% endset %}{% endif %}{{ a }}", "v"),
        ("{% if v %}{% set a = 1 %}{% elif w %}{% else %}{% set a = 2 %}{% endif %}{{ a }}", "avw"),
        ("{% if v %}{% set a = 1 %}{% endif %}{{ a }}", "av"),
        ("{% if v %}{% set a = a + 1 %}{% else %}{% set a = 2 %}{% endif %}", "av"),
        ("{% for a in a %}{% set b = 1 %}{% endfor %}{{ b }}", "ab"),
    ],
)
def test_a_name_that_every_branch_sets_needs_no_input(source, needed):
    assert compile_template(source, trim_blocks=False).needed == set(needed)


def test_the_templates_of_a_run_share_a_budget():
    def result(count):
        config = {"source": "{% for _ in range(100) %}.{% endfor %}"}
        nodes = [node(f"t{number}", "template", config=config) for number in range(count)]
        return run(canvas([*nodes, end()]), limits=Limits(max_template_fuel=2000)).result

    assert "max_template_fuel" in result(30).message
    assert result(2).outcome == "ok"


def test_the_run_pays_for_the_inputs_that_a_template_is_handed():
    first = compile_template("{{ v[0] }}", trim_blocks=False)
    assert first.render({"v": [1], "unread": [1] * 9000}, 100, Budget(100)) == "1"
    with pytest.raises(NodeFailure, match="max_template_fuel"):
        first.render({"v": [1] * 9000}, 100, Budget(100))


LONG = Decimal("12345678901234567890.12")


@pytest.mark.parametrize(
    ("source", "decimal", "binary"),
    [
        ("{{ a + b }} {{ a + b >= 3300.30 }}", "3300.3 True", "3300.2999999999997 False"),
        ("{{ [a, b]|sum }} {{ (19.99 * 100)|int }}", "3300.3 1999", "3300.2999999999997 1998"),
        ("{{ 2.675|round(2) }} {{ 1.1|round(2, 'ceil') }} {{ 2.5|round }}", "2.68 1.1 2.0", "2.67 1.11 2.0"),
        ("{{ 6 / 3 }} {{ 1 / 3 }}", "2.0 0." + "3" * 34, "2.0 0.3333333333333333"),
        (
            "{{ -7.5 // 2 }} {{ -0.3 % 0.1 }} {{ 2 ** -2 }}",
            "-4.0 0.0 0.25",
            "-4.0 2.7755575615628914e-17 0.25",
        ),
        (
            "{{ -long }} {{ [long - 0.01] }}",
            f"-{LONG} [12345678901234567890.11]",
            "-1.2345678901234567e+19 [1.2345678901234567e+19]",
        ),
        (
            "{{ '%.1f|%-6.2f|%s'|format(long, a, b) }}",
            "12345678901234567890.1|1100.10|2200.2",
            "12345678901234567168.0|1100.10|2200.2",
        ),
        (
            "{{ '{:,.2f} {:e} {:>7}'.format(long, a, a) }}",
            "12,345,678,901,234,567,890.12 1.100100e+03  1100.1",
            "12,345,678,901,234,567,168.00 1.100100e+03  1100.1",
        ),
        (
            "{{ {'n': [long, 1e-7]}|tojson }}",
            f'{{"n": [{LONG}, 1e-07]}}',
            '{"n": [1.2345678901234567e+19, 1e-07]}',
        ),
        ("{{ '0.10000000000000000001'|float > 0.1 }} {{ a is float }}", "True True", "False True"),
        ("{{ [0.10000000000000000001, 0.1]|sort }}", "[0.1, 0.10000000000000000001]", "[0.1, 0.1]"),
    ],
)
def test_numbers_are_decimals_unless_the_run_is_binary(source, decimal, binary):
    template, inputs = compile_template(source, trim_blocks=False), {"a": 1100.10, "b": 2200.20, "long": LONG}
    assert [template.render(inputs, 1000, is_binary=each) for each in (False, True)] == [decimal, binary]


@pytest.mark.parametrize(
    ("source", "why"),
    [("1.5 / 0", "division by zero"), ("10.5 ** 99999", "1,000 digits"), ("(-2) ** 0.5", "fractional power")],
)
def test_a_calculation_with_no_result_says_why(source, why):
    assert why in failure(f"{{{{ {source} }}}}", {}).message


@pytest.mark.parametrize(
    "source",
    [
        "{{ v.nmae }}",
        "{{ 'a' ~ v['nmae'] | upper }}",
        "{% for x in v.nmae %}{{ x }}{% endfor %}",
        "{{ v.nmae | length }}",
        "{{ [v] | map(attribute='nmae') | join }}",
        "{{ '{}'.format(v.nmae) }}",
    ],
)
def test_a_missing_field_is_not_taken_for_an_empty_one(source):
    inputs = {"v": {"name": "Ann"}}
    failed = run(templating(source), inputs).result
    assert (failed.code, '"nmae"' in failed.message) == ("template_failed", True)
    as_jinja_has_it = {"text": jinja2.Template(source).render(inputs)}
    assert run(templating(source), inputs, revision=0).result.output == as_jinja_has_it
    assert run(templating(source, on_missing="empty"), inputs).result.output == as_jinja_has_it


@pytest.mark.parametrize(
    "source",
    [
        "{% if title is defined %}{{ title }}{% endif %}{{ nick | default('-') }}",
        "{{ v.nick | default('-') }}{{ v.nick or 'x' }}{{ v.nick if v.nick }}{{ v.nick == 'a' }}",
        "{{ [v] | selectattr('nick') | list }}{{ [v] | map(attribute='nick', default=1) | list }}",
        "{% for x in [1] %}{{ loop.previtem }}{% endfor %}",
    ],
)
def test_a_template_may_allow_for_what_is_missing(source):
    assert run(templating(source), {"v": {}}).result.output == {"text": jinja2.Template(source).render(v={})}

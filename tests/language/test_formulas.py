from decimal import Decimal

import pytest

from edgewise_core.running.results import Failed
from edgewise_core.values.limits import Limits
from tests.canvases import START, calculation, canvas, end, fields, node, on, path, state, value
from tests.core.support import diagnostics, run
from tests.language.support import INPUTS, ending, formula, giving

RESULTS = {
    "1100.10 + 2200.20 >= 3300.30": True,
    "floor(19.99 * 100)": 1999,
    "modulo(7312345678901234567, 10)": 7,
    "2 / 3": Decimal("0.6666666666666666666666666666666667"),
    "2 ** 200 + 1": 2**200 + 1,
    "decimal(input.amount * 0.005 / (1 - 1.005 ** -60), 2)": 483.32,
    "[decimal(2.665, 2), round half up(2.665, 2), round down(-2.669, 2), ceiling(1201, -2)]": [
        2.66,
        2.67,
        -2.66,
        1300,
    ],
    "1 + 2 * 3 - 4 / 8": 6.5,
    "-3 ** 2": 9,
    "sum([])": 0,
    "[mean(1, 2), median([3, 1, 2]), mode(1, 2, 2), stddev(1, 3, 5), product([2, 3])]": [1.5, 2, [2], 2, 6],
    # names
    "input.years in business + 1": 5,
    "input.years in business in [1..5] and input.amount > 0": True,
    "input.date of birth": "long ago",
    "input.loan-to-value * 100": 80,
    "input.`loan-to-value`-1": -0.2,
    "input.amount-input.amount": 0,
    "{net pay: 10, tax: net pay * 0.2}.tax": 2,
    # absence
    "input.bonus = null": True,
    "input.bonus != null and input.bonus > 5": False,
    "get or else(input.bonus, 7) + get or else(input.anything.none, 1)": 8,
    "[is defined(input.bonus), is defined(input.anything.none)]": [False, True],
    "input.anything.items[a != null]": [{"a": 1}],
    # tests
    'if input.amount in (20000..25000] then "large" else "small"': "large",
    'if input.amount < 1 then "a" else if input.amount < 2 then "b" else "c"': "c",
    'input.tier in ("silver", "gold")': True,
    "[5 in (< 3, > 9), 5 in [[1..2], [4..6]], 5 between 5 and 6, 2 in ]2..3]]": [False, True, True, False],
    "false and 1 / 0 > 1": False,
    "[input.born instance of date, [1] instance of list<string>]": [True, False],
    # lists and functions
    "sum(input.loans[open].sum)": 0.3,
    "input.loans[sum > 1][1].due": "2026-01-01",
    "input.loans[-1].sum": 0.2,
    "count(input.loans[due < today()])": 1,
    "max(input.loans.due).month": 9,
    "for i in 3..1, j in [10] return i * j": [30, 20, 10],
    "for i in 0..4 return if i = 0 then 1 else i * partial[-1]": [1, 1, 2, 6, 24],
    "[some loan in input.loans satisfies loan.sum > 4, every x in [] satisfies false]": [True, True],
    "sort(input.loans, function(a, b) a.sum > b.sum).sum": [5, 0.2, 0.1],
    "{f: function(n) if n < 2 then 1 else n * f(n - 1), r: f(n: 20)}.r": 2432902008176640000,
    "distinct values([1, 1.0, true, [1], [1.00]])": [1, True, [1]],
    'context put({a: {b: 1}}, ["a", "c"], 2)': {"a": {"b": 1, "c": 2}},
    "[overlaps([1..5], [5..8]), before(1, (1..2]), during(3, < 5)]": [True, True, True],
    # text
    '"Dear " + upper case(input.name) + ": " + string(1.50)': "Dear ZOË: 1.5",
    'replace("2026-03-01", "(\\d+)-(\\d+)-(\\d+)", "$3.$2.$1")': "01.03.2026",
    'split("a, b,c", ",\\s*")': ["a", "b", "c"],
    'substring(string: "foobar", start position: -3, length: 2)': "ba",
    'number("1.000,5", ".", ",") /* a comment */ + number(input.anything.text) // another': 1005.5,
    # times
    'years and months duration(input.born, date("2026-02-28")).years': 45,
    'years and months duration(input.born, date("2026-03-01")).years': 46,
    'input.born + duration("P1D")': "1980-03-01",
    "input.born + input.term": "1981-08-29",
    'date("2026-01-31") + @"P1M"': "2026-02-28",
    'input.at < date and time("2026-07-01T09:00:00Z")': True,
    'input.at = @"2026-07-01T08:00:00Z"': True,
    '(date("2026-03-01") - input.born).days': 16802,
    '@"2026-03-28T12:00:00@Europe/Paris" + @"P1D"': "2026-03-29T13:00:00+02:00",
    '@"2026-10-25T02:30:00@Europe/Paris" + @"PT1H"': "2026-10-25T02:30:00+01:00",
    "[now(), today(), day of week(today())]": ["2026-03-01T00:00:00Z", "2026-03-01", "Sunday"],
}


@pytest.mark.parametrize("source", RESULTS)
def test_result(source):
    assert repr(ending(source).output["result"]) == repr(RESULTS[source])


@pytest.mark.parametrize(
    ("source", "code", "message"),
    [
        ("1 + input.amount / 0", "calculation_failed", "at character 18: 25000 / 0 divides by zero."),
        ("input.bonus > 1", "missing_value", "at character 1: input.bonus has no value."),
        ("input.anything.none > 1", "calculation_failed", "null > 1"),
        ("input.anything.text = 5", "calculation_failed", "compares a string with a number"),
        ("input.anything.text in [5, 6]", "calculation_failed", "looks for a string where there is none"),
        ("input.anything.text * 2", "wrong_type", '"5" * 2 is not defined for string and number.'),
        ("if input.anything.none then 1 else 2", "wrong_type", "True or false is needed, but this is null."),
        ("input.anything.items[a > 0]", "missing_value", "a has no value."),
        ("input.anything.items.a", "missing_value", 'The field a of {"b": 2}'),
        ("input.loans[4]", "missing_value", "Item 4 of a list of 3"),
        ("date(input.name)", "calculation_failed", "is not a date such as"),
        ("mean(input.loans[sum > 9].sum)", "calculation_failed", "needs a number"),
        ('input.at > @"2026-01-01T00:00:00"', "calculation_failed", "no fixed offset"),
        ('matches(input.name, "[A-Z-[OI]]" + "")', "calculation_failed", "subtracts one class"),
        ("[abs]", "wrong_type", "which JSON cannot hold"),
    ],
)
def test_an_error_fails_the_node_and_says_where(source, code, message):
    failed = ending(source)
    assert isinstance(failed, Failed)
    assert (failed.code, message in failed.message, "In the formula" in failed.message) == (code, True, True)


def doubling(first, twice):
    steps = (f"a{n + 1}: {twice.replace('$', f'a{n}')}" for n in range(60))
    return f"{{a0: {first}, {', '.join(steps)}}}.a60"


@pytest.mark.parametrize(
    "source",
    [
        "count(for a in 1..99999, b in 1..99999 return a)",
        "some a in 1..10 ** 30 satisfies false",
        "string(10 ** 99999999999)",
        "{f: function(n) f(n + 1), r: f(1)}.r",
        "{f: function(n) if n = 0 then 1 else f(n - 1) + f(n - 1), r: f(25)}.r",
        "{xs: for i in 1..2000 return i, r: xs[count(xs[item > 0]) > 0]}.r",
        "{xs: for i in 1..2000 return i, r: for i in xs return list contains(xs, 0)}.r",
        'date("2026-01-01") + duration("P1D") * 10 ** 19',
        doubling("[1]", "[$, $]"),
        doubling("{a: 1}", "{l: $, r: $}"),
        doubling('"x"', "$ + $"),
        doubling('"xx"', 'replace($, "x", $)'),
        doubling("99", "$ * $"),
    ],
    ids=lambda source: source[:40],
)
def test_work_and_size_are_bounded(source):
    failed = run(giving(source), INPUTS, Limits(max_formula_steps=100_000)).result
    assert failed.code in ("limit_exceeded", "calculation_failed")


def test_a_binary_canvas_computes_in_doubles():
    assert ending("0.1 + 0.2", numbers="binary").output == {"result": 0.30000000000000004}


def arrears():
    nodes = [
        START,
        calculation("paid", "add", path("input.a"), path("input.b")),
        node(
            "note",
            "variable_assignment",
            config={
                "assignments": [{"target": path("state.kept"), "operation": "add", "value": path("input.b")}]
            },
            writes={"state.total": path("input.b")},
        ),
        end(
            paid=path("nodes.paid.result"),
            kept=path("state.kept"),
            total=path("state.total"),
            tax={"template": '{{ input.tax | format(".2f") }}'},
        ),
    ]
    held = {"type": "number", "default": 1100.1}
    return canvas(nodes, state=state(kept=held, total=held | {"reducer": "add"}))


@pytest.mark.parametrize(
    ("more", "revision", "total", "tax"),
    [
        ({}, 1, 3300.3, "2.68"),
        ({}, 0, 3300.2999999999997, "2.67"),
        ({"numbers": "binary"}, 1, 3300.2999999999997, "2.67"),
    ],
)
def test_every_way_of_adding_has_the_arithmetic_of_its_run(more, revision, total, tax):
    ended = run(arrears() | more, {"a": 1100.1, "b": 2200.2, "tax": 2.675}, revision=revision)
    assert ended.result.output == {"paid": total, "kept": total, "total": total, "tax": tax}


@pytest.mark.parametrize(("revision", "outcome"), [(1, "early"), (0, "late")])
def test_a_comparison_of_declared_instants_goes_across_offsets(revision, outcome):
    when = {"left": path("input.at"), "op": "lt", "right": value("2026-07-01T09:00:00Z")}
    test = node(
        "test", "condition", config={"branches": [{"outcome": "yes", "when": when}], "otherwise": "no"}
    )
    document = canvas(
        [test, end("early"), end("late")],
        on("test", yes="early", no="late"),
        input=fields(at={"type": "string", "format": "date-time"}),
    )
    assert run(document, {"at": "2026-07-01T10:00:00+02:00"}, revision=revision).path == ["test", outcome]


def test_a_computed_date_is_a_date_to_later_formulas():
    nodes = [
        node("due-dates", "compute", inputs={"first payment": formula('today() + duration("P1M")')}),
        node("again", "compute", inputs={"day": path('nodes.due-dates["first payment"]')}),
        end(
            days=formula("(nodes.due-dates.first payment - today()).days"),
            month=formula("nodes.again.day.month"),
        ),
    ]
    assert diagnostics(canvas(nodes)) == []
    assert run(canvas(nodes)).result.output == {"days": 31, "month": 4}


def test_a_formula_stands_in_loops_writes_and_output_bindings():
    loop = node(
        "repeat", "loop", config={"while": formula("state.n < 100"), "collect": formula("context.index")}
    )
    double = node("double", parent="repeat", writes={"state.n": formula("state.n * 2")})
    document = canvas(
        [loop, double],
        [],
        state=state(n={"type": "number", "default": 1.5}),
        output_bindings={"said": formula('string(state.n) + " in " + string(today().year)')},
    )
    assert run(document).result.output == {"said": "192 in 2026"}

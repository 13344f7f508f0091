"""What a spreadsheet's cells are read as, and that any table goes out and comes back the same."""

import csv
import io
import re
from datetime import date, datetime
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook
from openpyxl.styles import Font

from edgewise.formats.sheets.exporting import export_sheet
from edgewise.formats.sheets.importing import SheetOptions
from edgewise.formats.sheets.placing import canvas_around
from edgewise_authoring.formats.translating import translate_file
from edgewise_core.language.tables.grid import MOST_RULES, Grid
from edgewise_core.values.limits import Limits
from edgewise_platform.refusals import Invalid

CLEAN = "Score,Region,Rate\n>= 700,Zürich,0.059\n>= 700,South,0.061\n600..699,South,0.089\n< 600,-,0.149\n"
ROWS = [[*line.split(",")[:2], float(line.split(",")[2])] for line in CLEAN.splitlines()[1:]]
HEADER = ["Score", "Region", "Rate"]


def translated(content, **options):
    content = content.encode() if isinstance(content, str) else content
    return translate_file(content, Limits(), SheetOptions(**options))[1]


def table(content, **options):
    return translated(content, **options).canvas.nodes[1].config


def refusal(content, **options):
    with pytest.raises(Invalid) as caught:
        translated(content, **options)
    return caught.value.detail


def as_csv(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def workbook(rows, change=None):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    if change:
        change(book.active)
    book.save(content := io.BytesIO())
    return content.getvalue()


def repacked(content, change, part="xl/worksheets/sheet1.xml"):
    with ZipFile(io.BytesIO(content)) as old, ZipFile(result := io.BytesIO(), "w", ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == part else old.read(name))
    return result.getvalue()


def with_tests(*cells):
    return as_csv([["Given", "Result"], *([cell, "x"] for cell in cells)])


def with_results(*cells):
    return as_csv([["Given", "Result"], *enumerate(cells)])


TESTS = {
    ">= 700": [
        "≥ 700",
        "700+",
        "at least 700",
        "700 or more",
        "700 and above",
        "=> 700",
        "Given >= 700",
        ">=  700",
        "from 700",
    ],
    "< 600": ["under 600", "Less than 600", "< $600", "< 600 €", "below 600 points"],
    "<= 36": ["≤36", "up to 36 months", "36 or less", "no more than 36"],
    ">= 65": ["65+ years"],
    "[600..699]": [
        "600..699",
        "600-699",
        "600 \u2013 699",
        "600 to 699",
        "between 600 and 699",
        "from 600 to 699",
        "$600-$699",
    ],
    "[600..700)": [
        "[600..700)",
        "600 to <700",
        ">= 600 and < 700",
        ">=600 <700",
        "600 <= x < 700",
        "600 ≤ Given < 700",
        "[600..700[",
    ],
    "[-10..-5]": ["-10--5", "\u221210 to \u22125"],
    "[0.60..0.80]": ["60-80%", "60% to 80%"],
    "> 1250000.50": [
        "> 1,250,000.50",
        "> 1.250.000,50",
        "> 1 250 000,50",
        "> 1'250'000.50",
        "> 12,50,000.50",
    ],
    ">= 25000": [">= $25,000", "25k+", ">= 2.5e4"],
    "12, 24, 36": ["12, 24, 36", "12; 24 or 36"],
    "< 5, > 10": ["< 5 or > 10", "under 5 or over 10"],
    "!= 0": ["<> 0", "≠ 0"],
    "not([600..699])": ["not 600-699", "not(600 to 699)"],
    'not("007", "12")': ["not(007, 12)"],
    "[10..20], [30..40]": ["10-20,30-40"],
    "-": ["", "-", "\u2014", "Any", "*"],
    "true": ["yes", "Yes", "TRUE", "Y"],
    "false": ["no", "False"],
    '"New York"': ["New York", " New\u00a0 York ", '"New York"', "“New York”", "= New York"],
    '"North", "South"': ["North, South", "North,South", "North or South", "North; South"],
    'not("North")': ["not North", "not(North)", "!= North", "except North"],
    '"Not known"': ["Not known"],
    '"Washington, DC"': ['"Washington, DC"'],
    '"00123"': ["00123", '="00123"'],
    '["01000".."01999"]': ["01000..01999"],
    '>= @"2026-03-25"': [
        ">= 2026-03-25",
        "from 25/03/2026",
        ">= 3/25/2026",
        "25.03.2026 or later",
        "since March 25, 2026",
        ">= 25-Mar-2026",
        "on or after 25th March 2026",
        ">= 2026/3/25",
    ],
    '[@"2026-01-01"..@"2026-06-30"]': [
        "2026-01-01 - 2026-06-30",
        "1 Jan 2026 to 30 Jun 2026",
        "01/01/2026..30/06/2026",
    ],
    '< @"17:30:00"': ["before 5:30 pm", "< 17:30"],
    '> @"2026-03-25T09:00:00Z"': ["> 2026-03-25 09:00Z"],
    'starts with(?, "A")': ['starts with(?, "A")'],
    "> input.limit * 2": ["> input.limit * 2"],
    "not(1, 2)": ["not(1, 2)"],
    "null": ["null"],
}


@pytest.mark.parametrize("formula", TESTS)
def test_a_test_is_read_as_people_type_it(formula):
    read = {typed: table(with_tests(typed))["rules"][0]["when"][0] for typed in TESTS[formula]}
    assert read == dict.fromkeys(TESTS[formula], formula)


@pytest.mark.parametrize(
    ("cells", "formulas"),
    [
        (["5.9%", "0", "12 %"], ["0.059", "0", "0.12"]),
        (["$1,200.50", "$1,000", "($5)", "-$5"], ["1200.50", "1000", "-5", "-5"]),
        (["0,950", "1,250"], ["0.950", "1.250"]),
        (["1.250", "0.1234567890123456789012"], ["1.250", "0.1234567890123456789012"]),
        (["007", "123", "1.5"], ['"007"', '"123"', '"1.5"']),
        (["yes", "No", "-"], ["true", "false", "null"]),
        (["yes", "no", "maybe"], ['"yes"', '"no"', '"maybe"']),
        (
            ["24/7", "10-20", "Given < 600", "a, b", "5 mg", "=1+1"],
            ['"24/7"', '"10-20"', '"Given < 600"', '"a, b"', '"5 mg"', '"=1+1"'],
        ),
        (["0.05", '"decline"', "Given * 0.02"], ["0.05", '"decline"', "input.Given * 0.02"]),
        (["Approve", "APPROVE", "Approve"], ['"Approve"'] * 3),
        (['Say "no" \\ twice', "floor (ground)"], ['"Say \\"no\\" \\\\ twice"', '"floor (ground)"']),
        (["03/04/2026", "25/04/2026"], ['@"2026-04-03"', '@"2026-04-25"']),
    ],
)
def test_a_result_is_read_with_its_column(cells, formulas):
    assert [rule["then"][0] for rule in table(with_results(*cells))["rules"]] == formulas


@pytest.mark.parametrize(
    ("content", "cell", "cause"),
    [
        (with_tests("5", ">= 1,000"), "A3", "1000 or 1"),
        (with_results("1,000"), "B2", "1000 or 1"),
        ("Amount;Rate\n>= 1.000;0,05\n", "A2", "1000 or 1"),
        (with_tests("12,24"), "A2", "list or one number"),
        (with_tests("< 03/04/2026"), "A2", "2026-04-03 or 2026-03-04"),
        (with_tests("25/03/26"), "A2", "two digits"),
        (with_tests("2026-02-30"), "A2", "does not exist"),
        (with_tests(">= 600, < 700"), "A2", "every value"),
        (with_tests("[600, 699]"), "A2", "list or a range"),
        (with_tests("1-5,7"), "A2", "list or one number"),
        (with_tests("(10,20)"), "A2", "list or one number"),
        (with_tests("03-04-2026"), "A2", "2026-04-03 or 2026-03-04"),
        ("Rate,Score\n0.05,>= 700\n0.09,< 700\n", "B2", "Name the outputs"),
        (
            repacked(workbook([HEADER, [1, "a", 0]]), lambda xml: xml.replace(b"<v>0", b"<f>1/2</f><v>0")),
            "C2",
            "value was not saved",
        ),
        (with_tests("699-600"), "A2", "starts above"),
        (with_tests("50-100k"), "A2", "thousands"),
        (with_tests("< 5", "about 7", "> 9"), "A3", "reads as text"),
        (with_tests(">= seven"), "A2", "no comparison"),
        (with_tests("007", "> 5"), "A2", "reads as text"),
        (with_tests("< 6 months", "> 2 years"), "A3", "same unit"),
        (with_tests("01000-01999"), "A2", "code or a range"),
        (with_tests("Employed", "Not Employed"), "A3", "not(Employed)"),
        (with_tests("AAA", "Aaa"), "A2", "'Aaa'"),
        (with_tests("North", "South", "North/South"), "A4", "one value or a list"),
        (with_tests("North", "Total"), "A3", "totals"),
        (with_results("5%", "6"), "B3", "same unit"),
        (with_results("$5", "€6"), "B3", "same unit"),
        (with_results("0.1", "O.2", "0.3"), "B3", "reads as text"),
        (with_results("a", "#N/A"), "B3", "error"),
        (with_results("a", ""), "B3", "is empty"),
        ("Amount,Rate\n>= 1,000,0.05\n", "C2", "no name"),
        ("Region,,Tier\nNorth,Gold,A\nSouth,Tin,B\n", "B2", "no name"),
        ("Min score,Max LTV,Rate\n700,80%,1\n640,90%,2\n", "A1", "'score >='"),
        ("Score,Min amount,Max amount\n700+,1,90\n<700,2,50\n", "B1", "name the outputs"),
        ("From,To,Tax\n0,10,1\n11,20,2\n", "A1", "what it is a bound of"),
        ("Sum from,Sum to,Fee\n0,10,1\n10,20,2\n", "B2", "'Sum <'"),
        ("Min age,Max age,Fee\n30,20,1\n", "B2", "below its start"),
        ("Min age,Max age,Fee\n1,2,1\n< 30,40,1\n", "A3", "one end of a range"),
        ("Age,Min age,Max age,Fee\n1,2,3,4\n", "B1", "names too"),
        ("Score,North,South\n700+,5.9%,6.1%\n<700,7.9%,8.1%\n", "B1", "matrix"),
        ("Weight,Zone A,Zone B\n<1,5,7\n>=1,8,11\n", "B1", "matrix"),
        ("Odds,Low,Mid,High\nRare,take,take,refer\nOften,take,refer,stop\n", "B1", "matrix"),
        (",North,South\n700+,1,2\n<700,3,4\n", "A2", "matrix"),
        ("Score,12,24\n700+,1,2\n<700,3,4\n", "B1", "matrix"),
        ("If,Rule 1,Rule 2\nOwner,Y,N\nVerdict,take,stop\n", "C1", "each rule is a row"),
        ("Region,Score,Rate\nNorth,700+,1\nditto,<700,2\n", "A3", "the cell above"),
        ("City,Rate\nZ\ufffdrich,5\n", "A2", "as UTF-8"),
        ("Score,score,Rate\n1,2,3\n", "B1", "same name"),
        ("Rule,Score,Rate\na,1,2\na,3,4\n", "A3", "also the id"),
        (">= 700,North,0.059\n< 700,South,0.1\n", "A1", "should name a column"),
        ("Score,Rate\n>= 700,0.05\n\nTerm,Fee\n12,100\n", "A4", "reads as text"),
        (workbook([HEADER, [1, "a", "=1/2"]]), "C2", "value was not saved"),
        (workbook([HEADER, [">= 1.000", "a", 1]]), "A2", "1000 or 1"),
        (workbook([HEADER, *ROWS], lambda s: setattr(s.row_dimensions[3], "hidden", True)), "A3", "hidden"),
        (
            workbook([HEADER, *ROWS], lambda s: s.column_dimensions.group("B", "C", hidden=True)),
            "B1",
            "hidden",
        ),
        (workbook([HEADER, *ROWS], lambda s: setattr(s["C4"], "font", Font(strike=True))), "C4", "struck"),
        (workbook([HEADER, ["Prime"], *ROWS], lambda s: s.merge_cells("A2:C2")), "A2", "merged across"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "xlsx",
)
def test_what_is_doubtful_is_refused_with_its_cell(content, cell, cause):
    detail = refusal(content)
    assert detail.startswith(f"Cell {cell} ")
    assert cause in detail


@pytest.mark.parametrize(
    "names",
    ["Min Score,Max Score", "Score from,To", "Score_min,Score_max", "minScore,maxScore", "Score ≥,Score <="],
)
def test_two_columns_of_bounds_are_one_range(names):
    rows = [[*names.split(","), "Rate"], ["", 599, 0.149], [600, 699, 0.089], ["700+", "-", 0.059]]
    for content in (as_csv(rows), workbook(rows)):
        canvas = translated(content).canvas
        assert canvas.contract.input["properties"] == {"Score": {"type": "number"}}
        assert cells_of(canvas.nodes[1].config) == [["<= 599"], ["[600..699]"], [">= 700"]]


def cells_of(config):
    return [rule["when"] for rule in config["rules"]]


@pytest.mark.parametrize(
    ("content", "cells"),
    [
        ("LTV >,LTV <=,Rate\n0,60%,1\n60%,80%,2\n", [["(0..0.60]"], ["(0.60..0.80]"]]),
        ("Term max,Term min,Rate\n24 months,12 months,1\n", [["[12..24]"]]),
        ("Day from,Day to,Rate\n01/02/2026,25/02/2026,1\n", [['[@"2026-02-01"..@"2026-02-25"]']]),
        ("Score >=,Rate\n700,1\n", [[">= 700"]]),
        ("From,To,Fare\nRome,Bern,1\n", [['"Rome"', '"Bern"']]),
        ("Min heat,Max heat,Alarm\n< 0,> 30,1\n", [["< 0", "> 30"]]),
        ("Max LTV,Rate\n= 80%,1\n", [["0.80"]]),
        ("Age,Children,Grant\n<30,1,100\n>=30,2,200\n", [["<30", "1"], [">=30", "2"]]),
        ("Kind,Tier\n-,-\na,x\n", [['"a"']]),
        ("Kind,Tier\na,x\nKind,Tier\nb,y\n", [['"a"'], ['"b"']]),
    ],
)
def test_a_column_is_read_as_its_name_says(content, cells):
    assert cells_of(table(content)) == cells
    canvas = translated(content).canvas
    assert table(export_sheet(canvas, None, "csv")) == table(content, earlier=canvas) == table(content)


def test_a_matrix_has_a_rule_for_each_result():
    rows = [["Prices"], ["Kind", "Score \\ Term", 12, "over 12"], ["car", "700+", 0.05, 0.06]]
    rows.append(["car", "< 700", 0.08, ""])
    listed = "Kind,Score,Term,Rate\ncar,700+,12,0.05\ncar,700+,over 12,0.06\ncar,< 700,12,0.08\n"
    assert table(as_csv(rows), outputs="Rate") == table(workbook(rows), outputs="Rate") == table(listed)
    assert table(as_csv(rows), earlier=translated(listed).canvas) == table(listed)
    assert "Cell D3 " in refusal(as_csv(rows).replace("0.06", "n/a"))


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        ("São Tomé", "cp1252"),
        ("Größe", "cp1252"),
        ("d\u2019Açores", "cp1252"),
        ("Москва", "cp1251"),
        ("Łódź", "cp1250"),
    ],
)
def test_a_sheet_is_read_in_the_encoding_that_its_letters_show(word, encoding):
    content = f"Place,Rate\n{word},1\n"
    assert table(content.encode(encoding)) == table(content)


@pytest.mark.parametrize(("word", "encoding"), [("£", "cp1252")])
def test_letters_that_two_encodings_could_have_meant_are_not_guessed(word, encoding):
    with pytest.raises(Invalid, match="Save the file as CSV UTF-8"):
        table(f"Place,Rate\n{word},1\n".encode(encoding))


def test_rows_are_never_swallowed_or_shifted():
    assert "Row 2 has a quotation mark" in refusal('Score,Tier\n1,"a\n2,b\n')
    assert "Row 2 has more cells" in refusal("Amount,Rate,Notes\n>= 1,000,0.05,\n< 5,0.1,\n")


def test_a_decimal_comma_in_a_range():
    assert table("Ratio;Tier\n0-0,5;a\n")["rules"][0]["when"] == ["[0..0.5]"]


def test_a_line_above_the_header_settles_a_doubt():
    rule = table('Decimal mark: point\nDates: month first\nAmount,Day\n">= 1,000",03/04/2026\n')["rules"][0]
    assert (rule["when"], rule["then"]) == ([">= 1000"], ['@"2026-03-04"'])


def merged(sheet):
    for cells in ("A1:H1", "A2:B2", "A4:A5", "B5:B6"):
        sheet.merge_cells(cells)


FORMS = {
    "semicolons": CLEAN.replace(",", ";").replace(";0.", ";0,"),
    "a declared separator": "sep=|\n" + CLEAN.replace(",", "|"),
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "a BOM, a title and empty rows": "\ufeffRates,,\n,,\n" + CLEAN.replace("\n<", "\n,,\n\n<") + ",,\n",
    "details above": "Exported,2026-01-05\nAuthor:,Risk\n\n" + CLEAN,
    "a title in brackets": "[Draft] Rates\n" + CLEAN,
    "empty columns and spaces": "".join(f", {line.replace(',', ' , ,')} ,\n" for line in CLEAN.splitlines()),
    "other letter case": CLEAN.replace("South", "SOUTH", 1),
    "percentages": re.sub(r"0\.(\d\d)(\d)", lambda found: f"{int(found[1])}.{found[2]}%", CLEAN),
    "a workbook": workbook([HEADER, *ROWS]),
    "merged cells": workbook([["Rates"], ["Applicant", None, "Price"], HEADER, *ROWS], merged),
    "a sheet of notes first": workbook(
        [HEADER, *ROWS], lambda s: s.parent.create_sheet("Read me", 0).append(["Hello"])
    ),
    "a formula's saved value": repacked(
        workbook([HEADER, *ROWS]),
        lambda xml: xml.replace(b"<v>0.059</v>", b"<f>0.05+0.009</f><v>5.9000000000000004E-2</v>"),
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_sheet_reads_the_same_however_it_was_saved(form):
    assert table(FORMS[form]) == table(CLEAN)


def test_the_contract_follows_the_columns():
    contract = translated(
        "Age,Term (integer),Zip,Member,Since,Tier\n18+,12,01234,yes,< 2026-01-01,a\n"
    ).canvas.contract
    assert contract.input["properties"] == {
        "Age": {"type": "number"},
        "Term": {"type": "integer"},
        "Zip": {"type": "string"},
        "Member": {"type": "boolean"},
        "Since": {"type": "string", "format": "date"},
    }


def test_a_workbook_has_dates_truths_and_padded_codes():
    rows = [
        ["Day", "At", "Member", "Zip", "Rate"],
        [date(2026, 4, 3), datetime.fromisoformat("2026-04-03T09:30"), True, 1234, 1.125],
    ]
    rule = table(workbook(rows, lambda sheet: setattr(sheet["D2"], "number_format", "00000")))["rules"][0]
    assert rule["when"] + rule["then"] == [
        '@"2026-04-03"',
        '@"2026-04-03T09:30:00"',
        "true",
        '"01234"',
        "1.125",
    ]


def test_one_of_several_tables_must_be_named():
    def add(sheet):
        other = sheet.parent.create_sheet("Fees")
        other.append(["Term", "Fee"])
        other.append([12, 99])

    content = workbook([HEADER, *ROWS], add)
    assert "Sheet, Fees" in refusal(content)
    assert table(content, sheet="fees")["outputs"] == [{"name": "Fee"}]


def test_ids_notes_defaults_and_priorities():
    config = table(
        "Hit policy: Priority\nRule,Score,Verdict,Fee,Comment\n"
        '(allowed),,"decline, refer",,\nlow,< 600,decline,,Too low\n,otherwise,refer,10,\n',
        outputs="verdict, FEE",
    )
    assert config == {
        "hit_policy": "priority",
        "inputs": [{"name": "Score", "formula": "input.Score"}],
        "outputs": [
            {"name": "Verdict", "default": '"refer"', "allowed": '"decline", "refer"'},
            {"name": "Fee", "default": "10"},
        ],
        "rules": [{"id": "low", "when": ["< 600"], "then": ['"decline"', "null"], "note": "Too low"}],
    }


def test_rules_keep_their_ids_when_they_move_or_change():
    edited = "region,Score,Rate\nWest,> 849,0.01\n-,< 590,0.149\nSouth,>= 700,0.062\nZürich,>= 700,0.059\n"
    config = table(edited, earlier=translated(CLEAN, hit_policy="first").canvas)
    assert [rule["id"] for rule in config["rules"]] == ["r5", "r4", "r2", "r1"]
    assert (config["hit_policy"], config["inputs"][0]["formula"]) == ("first", "input.Region")


def test_an_input_that_becomes_an_output_leaves_the_contract():
    canvas = translated(CLEAN, earlier=translated(CLEAN).canvas, outputs="Region,Rate").canvas
    assert canvas.contract.input["required"] == list(canvas.contract.input["properties"]) == ["Score"]
    assert list(canvas.nodes[2].inputs) == ["Region", "Rate"]


ENTITIES = b'<!DOCTYPE w [<!ENTITY a "aaaaaaaaaa"><!ENTITY b "&a;&a;&a;&a;&a;">]>'


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda xml: xml + b" " * 31_000_000, "may unpack to"),
        (lambda xml: ENTITIES + xml.replace(b"South", b"&b;"), "EntitiesForbidden"),
        (
            lambda xml: xml.replace(
                b"</sheetData>", b'</sheetData><mergeCells><mergeCell ref="A2:XFD1048576"/></mergeCells>'
            ),
            "A table may have",
        ),
        (lambda xml: xml[:-200], "cannot be read"),
    ],
)
def test_a_bad_workbook_is_refused(change, cause):
    assert cause in refusal(repacked(workbook([HEADER, *ROWS]), change))


def test_a_sheet_past_the_limits_is_refused():
    assert "20,000 rules" in refusal("Given,Result\n" + "1,2\n" * (MOST_RULES + 1))
    assert "100 columns" in refusal(as_csv([[f"c{at}" for at in range(101)], [1] * 101]))


def test_an_export_is_plain():
    assert export_sheet(translated(CLEAN).canvas, None, "csv").decode("utf-8-sig").splitlines() == [
        "Hit policy: unique,,,,",
        "Rule id,Score,Region,Rate,Notes",
        "r1,>= 700,Zürich,0.059,",
        "r2,>= 700,South,0.061,",
        "r3,[600..699],South,0.089,",
        "r4,< 600,any,0.149,",
    ]


AWKWARD = [
    "=1+1",
    "+x",
    "-x",
    "@x",
    "'=x",
    "a;=b",
    "yes",
    "007",
    "1,000",
    "Total",
    "otherwise",
    "any",
    "(default)",
    "Notes",
    "Rule id",
    "x (text)",
    "Hit policy",
    "Outputs",
    "feel: 1",
    'exactly: "x"',
    "_x000D_",
    "#N/A",
    "north",
    "North",
    "a, b",
    "a:",
    "a \\ b",
    "Max a",
    "ditto",
]
names = st.sampled_from(AWKWARD) | st.text("aB1 _-=(é", min_size=1, max_size=4)
texts = names | st.text(max_size=5)
cells = st.one_of(
    st.sampled_from(
        [*TESTS, "", " 1", "1.250", "0.10", "-5", "600-699", ">=700", "1e3", "-input.x", '"a","b"']
    ),
    texts.map(lambda text: f'"{text}"'),
    texts,
)


@st.composite
def grids(draw):
    optional = st.none() | cells
    inputs = [
        {
            "name": name,
            "formula": draw(st.sampled_from(["input.x", "input.y / 2"])),
            "allowed": draw(optional),
        }
        for name in draw(st.lists(names, max_size=2, unique=True))
    ]
    outputs = [
        {"name": name, "default": draw(optional), "note": draw(st.just("") | texts)}
        for name in draw(st.lists(names, min_size=1, max_size=2, unique=True))
    ]
    rules = [
        {
            "id": name,
            "when": [draw(cells) for _ in inputs],
            "then": [draw(cells) for _ in outputs],
            "note": draw(texts),
        }
        for name in draw(st.lists(names, max_size=4, unique=True))
    ]
    policy = draw(
        st.sampled_from([{"hit_policy": "rule_order"}, {"hit_policy": "collect", "aggregation": "sum"}])
    )
    return Grid.model_validate({"inputs": inputs, "outputs": outputs, "rules": rules, **policy})


@pytest.mark.parametrize("file_format", ["csv", "xlsx"])
@settings(max_examples=60)
@given(grid=grids(), name=texts)
def test_any_table_comes_back_the_same_and_none_of_it_is_a_formula(file_format, grid, name):
    content = export_sheet(canvas_around(grid, {}, [name]), None, file_format)
    back = translated(content).canvas
    assert (back.nodes[1].config, back.name) == (grid.model_dump(), name)
    if file_format == "xlsx":
        assert {cell.data_type for row in load_workbook(io.BytesIO(content)).active for cell in row} <= {
            "s",
            "n",
        }
        return
    for separator in ",;\t":
        rows = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""), delimiter=separator)
        assert not [field for row in rows for field in row if re.match(r"[=+@]|-(?![0-9.]+(,|$))", field)]

"""Data sets, as people save them."""

import io
from datetime import date
from decimal import Decimal
from typing import Any

import pytest
from openpyxl import Workbook

from edgewise.formats.rows.reading import DataSet
from edgewise.refusals import Invalid

FIELDS = {
    "income": {"type": "number"},
    "zip": {"type": "string"},
    "born": {"type": "string", "format": "date"},
    "is_owner": {"type": "boolean"},
    "grade": {"enum": ["A", "B"]},
    "home": {"type": "object", "properties": {"rooms": {"type": "integer"}}},
    "tags": {"type": "array", "items": {"type": "string"}},
    "limit": {"type": ["number", "null"]},
}
CONTRACT = {"type": "object", "properties": FIELDS, "required": ["income"]}
PEOPLE = [
    {"income": 1250.5, "zip": "01234", "born": "1980-03-25", "is_owner": True},
    {"income": 2000, "zip": "90210", "born": "1991-01-02", "is_owner": False},
]


def read(content: str | bytes, contract: Any = CONTRACT, **options: Any) -> list[Any]:
    data = DataSet(content.encode() if isinstance(content, str) else content, contract, **options)
    return [data.inputs(row) for row in data]


def workbook(**sheets: list[list[Any]]) -> bytes:
    book, content = Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


CLEAN = "income,zip,born,is_owner\n1250.5,01234,1980-03-25,true\n2000,90210,1991-01-02,false\n"
CELLS: list[list[Any]] = [
    ["Applications"],
    ["Income", "ZIP", "Born", "Is owner"],
    [1250.5, "01234", date(1980, 3, 25), True],
    [2000, 90210, date(1991, 1, 2), "no"],
]
SAVED = {
    "clean": CLEAN,
    "utf-16 with tabs": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "de": "Anträge\n\nIncome;ZIP;Born;Is owner\n1.250,50;01234;25.03.1980;Yes\n;;;\n2.000;90210;2.1.1991;NO",
    "american": 'income,zip,born,isOwner\n"$1,250.50",="01234",3/25/1980,Y\n"$2,000",90210,1/2/1991,N\n',
    "pandas": ",income,zip,born,is_owner\n0,1250.5,01234,1980-03-25 00:00:00,1\n1,2000.0,90210,1991-01-02,0",
    "workbook": workbook(Notes=[["Read me"]], Data=CELLS),
    "json lines": "\n\n".join(str(each).replace("'", '"').lower() for each in PEOPLE),
    "json": str(PEOPLE).replace("'", '"').lower(),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_reads_like_a_clean_one(name: str) -> None:
    assert read(SAVED[name]) == PEOPLE


def test_cells_take_the_types_of_their_fields() -> None:
    long = "0.1234567890123456789012345"
    text = f"income,grade,home.rooms,tags,limit,note\n{long},a,3.0,x; y,,hello\nlots,C,n/a,,5%,\n"
    assert read(text) == [
        {"income": Decimal(long), "grade": "A", "home": {"rooms": 3}, "tags": ["x", "y"], "limit": None},
        {"income": "lots", "grade": "C", "limit": 0.05},
    ]


def test_without_a_contract_every_column_is_an_input() -> None:
    assert read("a,b.c,d\n1,true,007\n", None) == [{"a": 1, "b": {"c": True}, "d": "007"}]


def test_a_column_can_be_renamed_and_a_sheet_chosen() -> None:
    book = workbook(Old=[["Pay"], [1]], New=[["Pay"], [2]])
    assert read(book, renamed={"pay": "income"}, sheet="new") == [{"income": 2}]


def test_rows_have_their_numbers_and_references() -> None:
    data = DataSet(b"Title\nReference,income\n007,1\n\n,2\n", CONTRACT)
    assert [(row.number, data.reference(row)) for row in data] == [(3, "007"), (5, None)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("income\n", "no rows"),
        ("salary,zip\n1,2\n", "No column gives income"),
        ("income,Income\n1,2\n", "both give"),
        ("income;zip\n1,250;x\n", "Cell A2 ('1,250') may mean 1250 or 1.25"),
        ("income,born\n1,01/02/1990\n", "may mean 1990-02-01 or 1990-01-02"),
        ("income,zip\n1,250,x\n", "lies past the last column"),
        ('income,zip\n1,"x\n2,y\n', "never closed"),
        ("zip,income\nx,1\nTotal,1\n", "row of totals"),
        ("income\n$1\n€2\n", "one unit"),
        ('{"income": 1}\n{"income": }\n', "line 2"),
        ('{"income": 1}\n[2]\n', "should be an object"),
        ('{"income": NaN}', "line 1"),
        (b"PK\x03\x04 and no more", "cannot be read"),
        (bytes(range(32)) * 9, "neither text nor a workbook"),
        (workbook(A=[["income"], [1]], B=[["income"], [2]]), "Name the sheet"),
        (workbook(A=[["income"], ["=1+1"]]), "value was not saved"),
    ],
    ids=lambda each: each[:20] if isinstance(each, str) else "",
)
def test_a_refusal_names_its_cause(content: str | bytes, cause: str) -> None:
    with pytest.raises(Invalid) as refusal:
        read(content)
    assert cause in refusal.value.detail

import io
import sys
import zipfile

import docx
import pytest

from edgewise_platform.extraction.documents import ExtractionError, format_of
from edgewise_platform.extraction.encodings import decode
from edgewise_platform.extraction.extractor import Extractor
from edgewise_platform.extraction.reading import read
from edgewise_platform.processes import TooMuchOutput, run_bounded
from tests.data.documents import pdf, word, word_with_notes

TABLE = "| name | fee |\n| --- | --- |\n| Zoë | 1,50 |"
PAGE = """<!DOCTYPE html>
<html><head><meta charset="windows-1252"><title> Fees </title><style>p{}</style></head>
<body><h2>Fees &amp; <b>terms</b></h2><script>alert(1)</script><!-- draft --><p>One
  two<br>thr<i>ee</i> €<p hidden>old<ul><li><p>a<li>b</ul>
<table><tr><th>name<th>fee<tr><td>Zoë<td>1,50</table><pre>if x:\n  y</pre>"""


def text_of(content, name=""):
    return read(content, format_of(content, name, ""), 10_000).text


def zipped(name):
    with zipfile.ZipFile(written := io.BytesIO(), "w") as archive:
        archive.writestr(name, "<x/>")
    return written.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_is_the_same_however_it_was_saved(encoding, line_end):
    text = "Zoë's café\ncosts 5 €\n"
    assert text_of(text.replace("\n", line_end).encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Заявка на кредит рассматривается в течение трёх рабочих дней после подачи документов.", "cp1251"),
        ("贷款申请将在提交全部材料之后的三个工作日内完成审核。请保持电话畅通。我们会通知您结果。", "gb18030"),
    ],
)
def test_other_encodings_are_detected(text, encoding):
    assert text_of(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "saved",
    [
        'name,fee\nZoë,"1,50"\n',
        "name;fee\r\n;\r\nZoë;1,50\r\n",
        "name\tfee\nZoë\t1,50",
        'name, fee\rZoë, "1,50"',
        "sep=;\nname;fee\nZoë;1,50",
    ],
)
def test_csv_becomes_a_table_whatever_its_delimiter(saved):
    assert text_of(saved.encode(), "fees.CSV") == TABLE


def test_html_reads_as_the_page_does():
    assert (
        text_of(PAGE.encode("cp1252"))
        == f"## Fees & terms\n\nOne two\nthree €\n\n- a\n- b\n\n{TABLE}\n\nif x:\n  y"
    )


def test_docx_keeps_its_order_and_its_tracked_insertions():
    table = "| Years | Extra |\n| --- | --- |\n| 5 | 2 |"
    assert text_of(word()) == f"## Leave\n\nStaff get 25 days.\n\n{table}\n\n- Ask early"


async def test_a_pdf_is_read_in_a_worker_whatever_its_name():
    found = await Extractor().extract(pdf("Café terms", "Page two", password=""), "notes.txt")
    assert (found.text, found.format, found.title, found.pages) == (
        "Café terms\n\nPage two",
        "pdf",
        "Terms",
        2,
    )


async def test_a_damaged_file_is_named_as_such():
    with pytest.raises(ExtractionError, match="The PDF cannot be read") as raised:
        await Extractor().extract(pdf("Terms")[:200])
    assert raised.value.code == "broken_document"


@pytest.mark.parametrize(
    ("content", "name", "why"),
    [
        (pdf("Terms", password="secret"), "", "needs a password"),
        (pdf(""), "", "needs OCR"),
        (zipped("xl/workbook.xml"), "a.xlsx", "a spreadsheet"),
        (b"\x89PNG\r\n", "a.txt", "an image"),
        (bytes(range(256)) * 4, "", "not text"),
        (b"Not found", "a.pdf", "not in that format"),
        (b"a" * 10_001, "", "over 10,000 characters"),
    ],
    ids=lambda case: case if isinstance(case, str) else "",
)
def test_what_cannot_be_read_says_why(content, name, why):
    with pytest.raises(ExtractionError, match=why):
        text_of(content, name)


@pytest.mark.parametrize(
    ("program", "seconds", "error"),
    [("while True: pass", 0.1, TimeoutError), ("while True: print('a' * 999)", 60, TooMuchOutput)],
)
async def test_a_worker_is_stopped_at_its_bounds(program, seconds, error):
    with pytest.raises(error):
        await run_bounded(
            [sys.executable, "-S", "-c", program], b"a" * 10**6, seconds=seconds, max_output_bytes=10**5
        )


MERGED = "| a | b | c |\n| --- | --- | --- |\n| x | x | 1 |\n| y | 2 | 3 |\n| y | 4 | 5 |"


@pytest.mark.parametrize(
    ("page", "text"),
    [
        (
            """<table><thead><tr><th rowspan=9>a<th>b<th colspan=99>c<tbody><tr><td colspan=2>x<td>1
            <tr><td rowspan=0>y<td colspan=no>2<td>3<tr><td>4<td>5</table>""",
            MERGED,
        ),
        ("<ol start=4><li>a<li hidden>b<li>c<li value=9>d</ol>", "4. a\n5. c\n9. d"),
        ('<p>Fee: <b style="color: red; DISPLAY: none">10</b>20', "Fee: 20"),
        ("<ol reversed><li>a<li>b</ol>", "2. a\n1. b"),
    ],
)
def test_html_keeps_its_columns_and_numbers(page, text):
    assert text_of(page.encode(), "a.html") == text


def test_merged_cells_of_a_docx_stay_under_their_headings():
    document, written = docx.Document(), io.BytesIO()
    table = document.add_table(4, 3)
    table.cell(1, 0).merge(table.cell(1, 1))
    table.cell(2, 0).merge(table.cell(3, 0))
    for row, texts in zip(table.rows, ("abc", "xx1", "y23", "y45"), strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    document.save(written)
    assert text_of(written.getvalue()) == MERGED


def test_csv_rows_are_as_wide_as_the_widest():
    table = '| Fees |  |\n| --- | --- |\n| a b | 5" |\n| c |  |'
    assert text_of(b'Fees\n"a\nb",5"\nc', "a.csv") == table


@pytest.mark.parametrize("later", [b"3,4\n", b'3,"four"\n'])
def test_an_unclosed_quote_is_named_by_its_line(later):
    with pytest.raises(ExtractionError, match="line 2 is not closed"):
        text_of(b'a,b\n1,"two\n' + later, "a.csv")


@pytest.mark.parametrize("text", ["Zoë", "Заявка на кредит", "贷款申请"])
def test_a_stray_byte_spoils_only_itself(text):
    assert text_of(text.encode() + b"\xff.") == f"{text}\N{REPLACEMENT CHARACTER}."


def test_a_western_letter_far_into_a_text_is_read_as_one():
    assert decode(b"1,2\n" * 30_000 + b"Z\xfcrich")[0].endswith("Zürich")


def test_a_documents_notes_headers_and_footers_are_read():
    parts = ["Draft", "The rate is 5%[^2]", "[^2]: In the first year.", "Valid until May"]
    assert text_of(word_with_notes()).split("\n\n") == parts

import io
import sys
import zipfile
from datetime import timedelta

import docx
import openpyxl
import pytest
from docx.enum.style import WD_STYLE_TYPE

from edgewise_platform.extraction.documents import ExtractionError, format_of
from edgewise_platform.extraction.encodings import decode
from edgewise_platform.extraction.extractor import Extractor
from edgewise_platform.extraction.reading import read
from edgewise_platform.processes import TooMuchOutput, run_bounded
from tests.data.documents import contract, pdf, word, word_with_notes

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
        ("Łódź", "cp1250"),
        ("Miasto;Ludność\nŁódź;670000\nGdańsk;470000", "cp1250"),
        ("The price is £5 for each of them.", "cp1252"),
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
        '```csv\nname,fee\nZoë,"1,50"\n```\n',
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
        (zipped("ppt/presentation.xml"), "a.pptx", "a presentation"),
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
        ("<ol type=a start=2><li>x</ol><ol type=I start=4><li>y</ol>", "b. x\n\nIV. y"),
        ("Fee: <s>20 </s>10<del><p>a<p>b</del>", "Fee: ~~20~~ 10\n\n~~a~~\n\n~~b~~"),
        ("<p style='color:transparent;background-clip:text;margin-left:-999em;padding-left:999em'>a", "a"),
        ("<p style='font:400 1rem/0 a;color:rgb(0,0,0);height:10px;overflow:hidden'>a", "a"),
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


def test_csv_rows_are_as_wide_as_the_widest_and_a_title_stands_above_them():
    table = 'Fees\n\n| a b | 5" |\n| --- | --- |\n| c |  |'
    assert text_of(b'Fees\n"a\nb",5"\nc', "a.csv") == table


@pytest.mark.parametrize("later", [b"3,4\n", b'3,"four"\n'])
def test_an_unclosed_quote_is_named_by_its_line(later):
    with pytest.raises(ExtractionError, match="line 2 is not closed"):
        text_of(b'a,b\n1,"two\n' + later, "a.csv")


@pytest.mark.parametrize("text", ["Zoë", "Заявка на кредит", "贷款申请"])
def test_a_stray_byte_is_named_by_its_line(text):
    with pytest.raises(ExtractionError, match="in line 2 that are not utf-8"):
        text_of(text.encode() + b"\n\xff.")


def test_a_letter_far_into_a_text_is_read():
    assert decode(b"name,city\n" * 60_000 + b"Z\xfcrich")[0].endswith("Zürich")


async def test_an_encoding_that_cannot_be_known_is_asked_for():
    for unclear in (b"Price \xa35", b"1;\xe8"):
        with pytest.raises(ExtractionError, match="Name its `encoding`"):
            text_of(unclear)
    for name in ("a.txt", "a.html"):
        assert (await Extractor().extract(b"1;\xe8", name, encoding="windows-1250")).text == "1;č"
    with pytest.raises(ExtractionError, match="'polish' is no encoding"):
        read(b"\xe8", "text", 100, "polish")


@pytest.mark.parametrize(
    ("saved", "last_row"),
    [
        ("Schraube;1,50", "| Schraube | 1,50 |"),
        ("Artikel;Preis, netto\nMutter;0,25", "| Mutter | 0,25 |"),
        ("Preise, Mai\n1,5;2,5\n3,5;4,5 €", "| 3,5 | 4,5 € |"),
        ("Preis\n1,50\n0,25\n", "| 0,25 |"),
        ("id,n,tags\n1,2,a;b\n3,4,c;d", "| 3 | 4 | c;d |"),
    ],
)
def test_a_decimal_comma_splits_nothing(saved, last_row):
    assert last_row in text_of(saved.encode(), "a.csv").splitlines()


def test_a_workbook_gives_the_sheets_that_it_shows():
    book, written = openpyxl.Workbook(), io.BytesIO()
    for row in ("abc", ["x", None, 1], [], ["y", 2, 3], [None, 4, 5]):
        book.active.append(list(row))
    book.active.merge_cells("A2:B2")
    book.active.merge_cells("A4:A5")
    book.create_sheet("Old").append(["=1+1"])
    book["Old"].sheet_state = "hidden"
    book.save(written)
    assert text_of(written.getvalue()) == f"## Sheet\n\n{MERGED}"
    book["Old"].sheet_state = "visible"
    book.save(written := io.BytesIO())
    with pytest.raises(ExtractionError, match="A1 of 'Old' is a formula whose value was not saved"):
        text_of(written.getvalue())


def test_a_docx_keeps_clause_numbers_links_and_powers():
    assert text_of(contract()).split("\n\n") == [
        "1. Term",
        "1.1 Pay 10³ for H₂O",
        "(a) See [the fees](https://example.com/fees)",
        "2. Give notice",
        "2.1 Write (https://example.com/form)",
        "4. Annex",
    ]


@pytest.mark.parametrize(
    "hidden",
    [
        "<style>.a, #b { display: none } p { color: red }</style><p class=a>no",
        "<style>@media screen { div > i {display:none!important} }</style><div><i style='display:inline'>no",
        "<p style='visibility:hidden'>no <b>no</b> no",
        "<p style='font-size:0px'>no <b style='font-size:2em'>no</b>",
        "<p style='opacity:0.0'>no",
        "<p style='position:absolute;left:-9999px'>no",
        "<p style='max-height:0;overflow:hidden'>no",
        "<pre><span hidden>no</span></pre>",
        "<table><tbody hidden><tr><td>no</table>",
        "<p style='font:0/0 a'>no",
        "<p style='font-size:1px'>no",
        "<p style='color:rgba(9, 9, 9, 0)'>no <b>no</b>",
        "<p style='transform:scale(0)'>no",
        "<p style='position:absolute;clip:rect(0, 0, 0, 0)'>no",
        "<p style='height:1px;overflow-y:hidden'>no",
        "<p style='margin-left:-9999px'>no",
        "<dialog>no</dialog>",
    ],
)
def test_hidden_html_stays_out(hidden):
    shown = """<style>.wide { display: none } @media (min-width: 9px) { .wide { display: block } }</style>
        <div class=wide style='font-size:0'><span style='font-size:9px'>10<sup>3</sup></span></div>"""
    assert text_of((shown + hidden).encode(), "a.html") == "10³"


def test_a_documents_notes_headers_and_footers_are_read():
    parts = ["Draft", "The rate is 5%[^2]", "[^2]: In the first year.", "Valid until May"]
    assert text_of(word_with_notes()).split("\n\n") == parts


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('<?xml version="1.0" encoding="ISO-8859-15"?><a>5 €</a>', "iso8859-15"),
        ('<meta charset="Shift_JIS">①髙橋', "cp932"),
        ('<meta charset="iso-2022-jp">こんにちは', "iso-2022-jp"),
        ("<meta charset=windows-1252>Zoë", "utf-8"),
    ],
)
def test_a_page_is_read_in_the_encoding_that_it_declares(text, encoding):
    assert decode(text.encode(encoding))[0] == text


def test_a_docx_shows_what_is_struck_through_and_follows_its_styles():
    document, written = docx.Document(), io.BytesIO()
    document.styles.add_style("Aside", WD_STYLE_TYPE.PARAGRAPH).font.hidden = True
    document.styles.add_style("Power", WD_STYLE_TYPE.CHARACTER).font.superscript = True
    document.add_paragraph("Offer less. ", "Aside").add_run("Fees").font.hidden = False
    paragraph = document.add_paragraph("Pay ")
    paragraph.add_run("20 ").font.strike = True
    paragraph.add_run("10")
    paragraph.add_run("3", "Power")
    document.save(written)
    assert text_of(written.getvalue()) == "Fees\n\nPay ~~20~~ 10³"


def test_a_column_of_polish_towns_is_read():
    assert text_of("Łódź\nKraków\nGdańsk\n".encode("cp1250"), "a.csv").startswith("| Łódź |")


def test_a_duration_in_a_workbook_reads_as_it_is_shown():
    book, written = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["took", timedelta(hours=30, minutes=5)])
    book.save(written)
    assert "| took | 30:05:00 |" in text_of(written.getvalue())

"""Small documents, made on the spot."""

import io

import docx
from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject, StreamObject


def _named(**fields):
    return DictionaryObject(
        {NameObject(f"/{key}"): NameObject(v) if isinstance(v, str) else v for key, v in fields.items()}
    )


def pdf(*pages, password=None):
    writer, written = PdfWriter(), io.BytesIO()
    writer.add_metadata({"/Title": "Terms"})
    for text in pages:
        page, stream = writer.add_blank_page(300, 300), StreamObject()
        font = _named(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica", Encoding="/WinAnsiEncoding")
        page[NameObject("/Resources")] = _named(Font=_named(F1=font))
        stream.set_data(f"BT /F1 12 Tf 20 200 Td ({text}) Tj ET".encode("cp1252"))
        page.replace_contents(stream)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(written)
    return written.getvalue()


def word():
    document, written = docx.Document(), io.BytesIO()
    document.add_heading("Leave", 2)
    paragraph = document.add_paragraph("Staff get ")
    paragraph._p.extend(  # noqa: SLF001 - python-docx cannot track changes
        docx.oxml.parse_xml(f"<w:{change} {docx.oxml.ns.nsdecls('w')}><w:r>{text}</w:r></w:{change}>")
        for change, text in (("del", "<w:delText>20</w:delText>"), ("ins", "<w:t>25</w:t>"))
    )
    paragraph.add_run(" days.")
    for row, texts in zip(document.add_table(2, 2).rows, (("Years", "Extra"), ("5", "2")), strict=True):
        row.cells[0].text, row.cells[1].text = texts
    document.add_paragraph("Ask early", "List Bullet")
    document.save(written)
    return written.getvalue()

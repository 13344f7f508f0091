"""Small documents, made on the spot."""

import io

import docx
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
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


def word_with_notes():
    document, written, names = docx.Document(), io.BytesIO(), docx.oxml.ns.nsdecls("w")
    document.sections[0].header.paragraphs[0].text = "Draft"
    document.sections[0].footer.paragraphs[0].text = "Valid until May"
    mark = docx.oxml.parse_xml(f'<w:r {names}><w:footnoteReference w:id="2"/></w:r>')
    document.add_paragraph("The rate is 5%")._p.append(mark)  # noqa: SLF001 - python-docx has no footnotes
    note = '<w:footnote w:id="2"><w:p><w:r><w:t>In the first year.</w:t></w:r></w:p></w:footnote>'
    notes = f"<w:footnotes {names}>{note}</w:footnotes>".encode()
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, notes, document.part.package)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    document.save(written)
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

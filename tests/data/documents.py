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


def contract():
    document, written, names = docx.Document(), io.BytesIO(), docx.oxml.ns.nsdecls("w", "r")
    levels = "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/><w:numFmt w:val="{form}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for at, (form, text) in enumerate([("decimal", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)")])
    )
    scheme = '<w:abstractNumId w:val="90"/>'
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="4"/></w:lvlOverride>'
    definitions = f"""<all {names}><w:abstractNum w:abstractNumId="90">{levels}</w:abstractNum>
        <w:num w:numId="90">{scheme}</w:num><w:num w:numId="91">{scheme}{restart}</w:num></all>"""
    document.part.numbering_part.element.extend(docx.oxml.parse_xml(definitions))
    link = document.part.relate_to("https://example.com/fees", RELATIONSHIP_TYPE.HYPERLINK, is_external=True)

    def run(text, style=""):
        return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'

    up, down = (f'<w:vertAlign w:val="{where}script"/>' for where in ("super", "sub"))
    begin, middle, end = (
        f'<w:r><w:fldChar w:fldCharType="{at}"/></w:r>' for at in ("begin", "separate", "end")
    )
    field = '<w:r><w:instrText> HYPERLINK "https://example.com/form" </w:instrText></w:r>'
    for listed, depth, runs in [
        (90, 0, run("Term") + run("unseen", "<w:vanish/>")),
        (90, 1, run("Pay 10") + run("3", up) + run(" for H") + run("2", down) + run("O")),
        (90, 2, f'{run("See ")}<w:hyperlink r:id="{link}">{run("the fees")}</w:hyperlink>'),
        (90, 0, run("Give notice")),
        (90, 1, begin + field + middle + run("Write") + end),
        (91, 0, run("Annex")),
    ]:
        numbered = f'<w:pPr><w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{listed}"/></w:numPr></w:pPr>'
        document.element.body.append(docx.oxml.parse_xml(f"<w:p {names}>{numbered}{runs}</w:p>"))
    document.save(written)
    return written.getvalue()

import io

from pypdf import PasswordType, PdfReader

from edgewise_platform.extraction.documents import Extracted, too_long, unsupported


def read_pdf(content: bytes, max_characters: int, _encoding: str | None) -> Extracted:
    reader = PdfReader(io.BytesIO(content))
    # Many files are encrypted only to restrict printing, and open with no password.
    if reader.is_encrypted and reader.decrypt("") == PasswordType.NOT_DECRYPTED:
        raise unsupported("a PDF that needs a password")
    pages, length = [], 0
    for page in reader.pages:
        pages.append(page.extract_text().strip())
        length += len(pages[-1])
        if length > max_characters:
            raise too_long(max_characters)
    if not length:
        raise unsupported("a PDF with no text in it, such as a scan, which needs OCR first")
    title = reader.metadata and reader.metadata.title
    return Extracted("\n\n".join(filter(None, pages)), "pdf", str(title) if title else None, len(pages))

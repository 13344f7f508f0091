"""The text of a document: plain text, Markdown, HTML, CSV, PDF, DOCX or XLSX."""

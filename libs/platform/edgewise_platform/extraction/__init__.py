"""The text of a document: plain text, Markdown, HTML, CSV, PDF or DOCX."""

"""MkDocs hooks. The pages are written to be read in the repository too, and these fit them to the site."""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

_DOCS = Path(__file__).resolve().parent
_LINK_UPWARDS = re.compile(r"\[([^\]]+)\]\((\.\./[^)#]+)[^)]*\)")


def on_files(files: Files, config: MkDocsConfig) -> None:
    changelog = (_DOCS.parent / "CHANGELOG.md").read_text(encoding="utf-8")
    files.append(File.generated(config, "changelog.md", content=changelog.replace("](docs/", "](")))


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    def without_link_to_source(link: re.Match[str]) -> str:
        target = (_DOCS / page.file.src_uri).parent.joinpath(link[2]).resolve()
        return link[1] if target.exists() and not target.is_relative_to(_DOCS) else link[0]

    return _LINK_UPWARDS.sub(without_link_to_source, markdown.replace("../CHANGELOG.md", "changelog.md"))


def on_page_content(html: str, **_: object) -> str:
    """In a table, GitHub needs a backslash before a bar in code, and this Markdown would show it."""
    return re.sub(r"<td>.*</td>", lambda cell: cell[0].replace("\\|", "|"), html)

"""Tables, as Markdown in which every value stands under its own heading."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from edgewise_platform.extraction.documents import too_long

_WIDEST_CELL = 1000  # as in browsers
_MOST_TITLES = 10
_BETWEEN = " | "


class Cell(NamedTuple):
    text: str
    columns: int = 1
    rows: int = 1


def unmerged(rows: Iterable[Iterable[Cell]], max_characters: int) -> list[list[str]]:
    """Markdown cannot merge cells, so the text of a merged one stands in each place that it covers."""
    grid: list[dict[int, str]] = []
    starts: set[int] = set()
    reaching: dict[int, tuple[str, int]] = {}  # by column: a text, and the first row that it does not cover
    size = 0
    for number, row in enumerate(rows):
        reaching = {column: held for column, held in reaching.items() if held[1] > number}
        column = 0
        for cell in row:
            while column in reaching:
                column += 1
            starts.add(column)
            after = column + min(cell.columns, _WIDEST_CELL)
            reaching |= dict.fromkeys(range(column, after), (cell.text, number + cell.rows))
            column = after
        grid.append({column: text for column, (text, _) in reaching.items()})
        size += max(len(reaching), len(starts))
        if max(size, len(grid) * len(starts)) > max_characters:
            raise too_long(max_characters)
    columns = sorted(starts)  # one in which no cell starts would only repeat its neighbour
    return [[texts.get(column, "") for column in columns] for texts in grid]


def markdown_table(rows: Iterable[Sequence[str]], max_characters: int) -> str:
    """Empty rows are left out, and the first of the others is the heading."""
    kept: list[list[str]] = []
    width = size = 0
    for row in rows:
        if any(cells := [" ".join(cell.split()).replace("|", "\\|") for cell in row]):
            kept.append(cells)
            width, size = max(width, len(cells)), size + sum(map(len, cells))
            if size + len(kept) * width * len(_BETWEEN) > max_characters:
                raise too_long(max_characters)
    if kept:
        kept.insert(1, ["---"] * width)
    return "\n".join(f"| {_BETWEEN.join(cells + [''] * (width - len(cells)))} |" for cells in kept)


def titled_table(rows: Iterable[Sequence[str]], max_characters: int) -> str:
    """For a sheet, where lines of one text may stand above the headings."""
    filled = (row for row in rows if "".join(row).strip())
    start = list(islice(filled, _MOST_TITLES))
    titles = next((at for at, row in enumerate(start) if set(row) - {row[0], ""}), 0)
    table = markdown_table(chain(start[titles:], filled), max_characters)
    return "\n\n".join([*(row[0].strip() for row in start[:titles]), table])

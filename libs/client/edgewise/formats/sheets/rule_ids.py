"""Gives the rules of a sheet the ids that they had before, so that a diff speaks of cells."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import count

Cells = tuple[str, ...]


def rule_ids(
    typed: Sequence[str], rules: Sequence[Cells], earlier: dict[str, Cells], tests: int
) -> list[str]:
    """`typed` has the ids in the sheet, or empty text. Of each rule's cells, the first `tests` are tests."""
    ids = list(typed)
    taken = {*typed, *earlier}
    left = {rule_id: earlier[rule_id] for rule_id in earlier.keys() - set(typed)}
    order = [rule_id for rule_id in earlier if rule_id in left]
    for key in _likenesses(tests):
        if not left or all(ids):
            break
        waiting: dict[Hashable, deque[str]] = defaultdict(deque)
        for rule_id in filter(left.__contains__, order):
            waiting[key(left[rule_id])].append(rule_id)
        for at, cells in enumerate(rules):
            if not ids[at] and (alike := waiting.get(key(cells))):
                ids[at] = alike.popleft()
                del left[ids[at]]
    # A new rule never gets the id of one that was just removed.
    highest = max((int(each[1:]) for each in taken if re.fullmatch("r[0-9]{1,9}", each)), default=0)
    fresh = (name for number in count(highest + 1) if (name := f"r{number}") not in taken)
    return [each or next(fresh) for each in ids]


def _likenesses(tests: int) -> Iterator[Callable[[Cells], Hashable]]:
    """The same rule; the same tests; the same but for one test; the same results."""
    yield lambda cells: cells
    yield lambda cells: cells[:tests]
    for at in range(tests):
        yield lambda cells, at=at: cells[:at] + cells[at + 1 :]  # type: ignore[misc]
    yield lambda cells: cells[tests:]

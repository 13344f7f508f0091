"""A line is a series of versions: a workflow's main line, or one of its branches.

A branch is stored as a workflow whose id no request can name. So its versions, runs and conversations are
kept like any others, and whatever goes by a workflow's id finds none of them.
"""

from typing import Annotated, TypeAlias

from edgewise_core.values.model import matching

MAIN = "main"
SEPARATOR = "@"

BranchName: TypeAlias = Annotated[
    str,
    matching(
        r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$",
        "A branch's name starts with a letter or a digit, and has up to 64 letters (a to z), digits, dots, "
        "underscores and hyphens, as in stricter-limit",
    ),
]


def line_id(workflow_id: str, branch: str | None) -> str:
    return workflow_id if branch in (None, MAIN) else f"{workflow_id}{SEPARATOR}{branch}"


def split_line(line: str) -> tuple[str, str | None]:
    """The workflow's id, and the branch if it is one."""
    workflow_id, _, branch = line.partition(SEPARATOR)
    return workflow_id, branch or None


def main_of(line: str) -> str:
    return split_line(line)[0]

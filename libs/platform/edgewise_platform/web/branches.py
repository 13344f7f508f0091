"""`?branch=`. A route that does not declare it refuses it, as it does any unknown parameter."""

from typing import Annotated

from fastapi import Query

from edgewise_core.values.lines import BranchName

OnBranch = Annotated[BranchName | None, Query(description="A branch, in place of the main line")]

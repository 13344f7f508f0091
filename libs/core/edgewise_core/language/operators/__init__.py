"""Every operator and function. Importing a module enters its functions in the table."""

from edgewise_core.language.operators import (  # noqa: F401
    arithmetic,
    comparisons,
    contexts,
    conversions,
    dates,
    lists,
    logic,
    ranges,
    standard,
    statistics,
    texts,
    trigonometry,
)

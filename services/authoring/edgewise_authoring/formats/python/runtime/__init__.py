"""All that generated code may call, by the names that it uses. A module gets a copy of each that it needs.

What values and operators mean comes from the core. The modules here add only what takes the walk's place.
A parameter cannot have one of these names, so each is one that an input is unlikely to have.
"""

# ruff: noqa: F401
from decimal import Decimal
from typing import Protocol

from edgewise_authoring.formats.python.runtime.callers import Result, Secret, Veto, for_callers, one_of
from edgewise_authoring.formats.python.runtime.constructs import (
    bound_operator,
    chosen_from,
    details_of,
    fail_at,
    filtered_by,
    find,
    first_of,
    has_a_value,
    item_itself,
    made_in_turn,
    mistaken,
    new_function,
    or_null,
    read,
    rounds_over,
    spread,
    three_valued,
    with_partial,
)
from edgewise_authoring.formats.python.runtime.contracts import checked, with_defaults
from edgewise_authoring.formats.python.runtime.formats import (
    has_date_format,
    has_date_time_format,
    has_duration_format,
    has_email_format,
    has_ipv4_format,
    has_ipv6_format,
    has_time_format,
    has_uri_format,
    has_uuid_format,
)
from edgewise_authoring.formats.python.runtime.patterns import PATTERNS
from edgewise_authoring.formats.python.runtime.state import RoundStates, State
from edgewise_core.language.kinds import Function, as_json
from edgewise_core.language.operators.calculations import calculate as calculation_of
from edgewise_core.language.semantics import as_list, is_instance, new_range
from edgewise_core.language.semantics import invoked as result_of
from edgewise_core.language.semantics import member as field_of
from edgewise_core.language.semantics import span as counted_from
from edgewise_core.language.semantics import truth as as_truth
from edgewise_core.language.types import Type, with_times
from edgewise_core.values import Json, JsonObject, as_text
from edgewise_core.values import NodeFailure as Failure
from edgewise_core.values.paths import MISSING
from edgewise_core.values.times import parse_temporal

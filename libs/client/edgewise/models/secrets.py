"""Secrets."""

from typing import Annotated, TypeAlias

from pydantic import Field, StringConstraints

from edgewise.models.common import Body, Reply, Timestamp, example
from edgewise.models.examples import TIME

SecretName: TypeAlias = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}$")]


class SecretValue(Body):
    model_config = example({"value": "the token that the bureau issued"})

    value: str = Field(min_length=1, max_length=65_536, repr=False)


class Secret(Reply):
    model_config = example({"name": "BUREAU_TOKEN", "updated_by": "key:admin", "updated_at": TIME})

    name: str
    updated_by: str
    updated_at: Timestamp

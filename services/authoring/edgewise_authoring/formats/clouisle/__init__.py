"""Clouisle's workflows. `docs/importing.md` lists where the results differ from Clouisle's."""

from edgewise.formats.format import Format
from edgewise_authoring.formats.clouisle.records import recognises
from edgewise_authoring.formats.clouisle.templates import is_template
from edgewise_authoring.formats.clouisle.translation import translate

CLOUISLE = Format(
    "clouisle", lambda document: recognises(document) or is_template(document), translate, has_own_models=True
)

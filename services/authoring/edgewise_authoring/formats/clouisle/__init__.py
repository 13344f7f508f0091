"""Clouisle's workflows. `docs/importing.md` lists where the results differ from Clouisle's."""

from edgewise_authoring.formats.clouisle.records import recognises
from edgewise_authoring.formats.clouisle.translation import translate
from edgewise_authoring.formats.format import Format

CLOUISLE = Format("clouisle", recognises, translate, has_own_models=True)

"""Dify's DSL files. `docs/dify.md` lists where the results differ from Dify's."""

from edgewise.formats.format import Format
from edgewise_authoring.formats.dify.records import recognises
from edgewise_authoring.formats.dify.translation import translate

DIFY = Format("dify", recognises, translate, has_own_models=True)

"""LEMON's decision flowcharts. `docs/importing.md` lists where the results differ from LEMON's."""

from edgewise.formats.format import Format
from edgewise_authoring.formats.lemon.shapes import recognises
from edgewise_authoring.formats.lemon.translation import translate

LEMON = Format("lemon", recognises, translate)

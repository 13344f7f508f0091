"""lda-wf's drafts and plans. `docs/lda-wf.md` lists where the results differ from lda-wf's."""

from edgewise.formats.format import Format
from edgewise_authoring.formats.lda.reading import recognises
from edgewise_authoring.formats.lda.translation import translate

LDA = Format("lda-wf", recognises, translate)

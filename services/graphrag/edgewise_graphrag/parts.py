from dataclasses import dataclass
from typing import Annotated

from edgewise_graphrag.index.indexer import Indexer
from edgewise_platform.database import Database
from edgewise_platform.embedding import Embedder
from edgewise_platform.versions import Versions
from edgewise_platform.web.service import PARTS


@dataclass(frozen=True, slots=True)
class Parts:
    database: Database
    versions: Versions
    embedder: Embedder
    indexer: Indexer


Graphrag = Annotated[Parts, PARTS]

from dataclasses import dataclass
from typing import Annotated

from edgewise_graphrag.index.indexer import Indexer
from edgewise_graphrag.knowledge.embedding import ChunkEmbedder
from edgewise_graphrag.language_model import LanguageModel
from edgewise_graphrag.vectors.encoder import Encoder
from edgewise_platform.database import Database
from edgewise_platform.extraction.extractor import Extractor
from edgewise_platform.versions import Versions
from edgewise_platform.web.service import PARTS


@dataclass(frozen=True, slots=True)
class Parts:
    database: Database
    versions: Versions
    encoder: Encoder
    indexer: Indexer
    chunk_embedder: ChunkEmbedder
    extractor: Extractor
    language_model: LanguageModel


Graphrag = Annotated[Parts, PARTS]

from edgewise_core.nodes.data.aggregator import VARIABLE_AGGREGATOR
from edgewise_core.nodes.data.assignment import VARIABLE_ASSIGNMENT
from edgewise_core.nodes.data.code import CODE
from edgewise_core.nodes.data.files import DOCUMENT_EXTRACTOR, FILE_TO_URL
from edgewise_core.nodes.data.knowledge import KNOWLEDGE_RETRIEVAL
from edgewise_core.nodes.data.lists import LIST_OPERATOR
from edgewise_core.nodes.data.template import TEMPLATE

DATA_TYPES = (
    TEMPLATE,
    VARIABLE_AGGREGATOR,
    VARIABLE_ASSIGNMENT,
    LIST_OPERATOR,
    CODE,
    FILE_TO_URL,
    DOCUMENT_EXTRACTOR,
    KNOWLEDGE_RETRIEVAL,
)

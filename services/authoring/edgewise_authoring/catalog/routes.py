from edgewise.models.catalog import CatalogEntry
from edgewise.models.common import Page
from edgewise_core.catalog import BUILT_IN_TYPES
from edgewise_core.nodes.declaration import NodeType
from edgewise_platform.web.callers import Viewer
from edgewise_platform.web.routing import router

routes = router("catalog")


@routes.get("/catalog")
async def list_node_types(_caller: Viewer) -> Page[CatalogEntry]:
    """Every node type, on one page."""
    return Page(items=[_entry(node_type) for node_type in BUILT_IN_TYPES.values()])


def _entry(node_type: NodeType) -> CatalogEntry:
    outcomes = node_type.fixed_outcomes
    return CatalogEntry(
        type=node_type.name,
        name=node_type.title,
        description=node_type.description,
        kind=node_type.kind,
        node_class=node_type.ports.node_class,
        inputs=node_type.ports.inputs,
        outputs=node_type.ports.outputs,
        takes_any_input=node_type.takes_any_input,
        gives_any_output=node_type.gives_any_output,
        outcomes=None if outcomes is None else list(outcomes),
        config_schema=node_type.config.model_json_schema(),
        is_effect=node_type.is_effect,
    )

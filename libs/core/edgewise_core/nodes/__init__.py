"""The built-in node types: one module each, listed in `edgewise_core.nodes.catalog`."""

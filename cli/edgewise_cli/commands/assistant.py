from edgewise_cli.commands.support import with_client


def mcp() -> None:
    """Serve the editing tools and the published workflows to an MCP client, on standard input and output."""
    from edgewise_assistant.mcp.server import serve_stdio

    with_client(serve_stdio)

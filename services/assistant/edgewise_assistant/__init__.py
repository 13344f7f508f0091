"""The editing tools, MCP and chat. It is a client of the gateway, with the rights of whoever calls it."""

"""Each tool is defined once, over the public client, for `/tools`, MCP and the chat."""

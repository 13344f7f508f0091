"""The bodies of the HTTP API. The services and the client share them, so the two cannot drift apart."""

"""The one front door: authentication, limits, routing, and the OpenAPI document of the whole."""

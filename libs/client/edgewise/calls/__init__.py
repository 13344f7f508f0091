"""The client's methods, by the part of the API that they call."""

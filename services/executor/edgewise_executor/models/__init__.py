"""The nodes that ask a model, the models that a tenant names, and what they use."""

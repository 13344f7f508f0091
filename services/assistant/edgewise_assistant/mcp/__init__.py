"""The tools, and the published workflows, over the Model Context Protocol."""

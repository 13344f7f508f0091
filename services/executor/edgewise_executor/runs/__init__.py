"""Starting and reading runs."""

"""Starting the services, and the servers that they need."""

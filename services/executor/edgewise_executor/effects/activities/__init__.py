"""The activities that report, check and notify, and those of a tenant."""

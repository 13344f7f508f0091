"""What accepting suggestions would lead to: repairs, costs and a dry run."""

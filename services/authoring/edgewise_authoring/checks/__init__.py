"""The rules and test cases that a version must pass to be published."""

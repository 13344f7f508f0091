"""What exported code calls. A module gets a copy of each part that it uses, so these need no library.

They repeat the engine's rules in a form that reads well alone. A property test keeps the two in step.
"""

from edgewise.intake import refuse_large_values

__all__ = ["refuse_large_values"]

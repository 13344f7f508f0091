"""LEMON's names for comparisons, and ours. Its files and the assistant's tools both use them."""

TEXT_COMPARATORS = {
    "str_eq": "eq",
    "str_neq": "neq",
    "str_contains": "contains",
    "str_starts_with": "starts_with",
    "str_ends_with": "ends_with",
    "enum_eq": "eq",
    "enum_neq": "neq",
}
RANGE_COMPARATORS = {"within_range": "between", "date_between": "date_between"}

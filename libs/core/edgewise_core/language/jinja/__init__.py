"""Jinja2 templates that are safe to render inside the walk.

Jinja2's own sandbox guards attributes, but not time or memory. Here every operation pays, from a fixed amount
of fuel and before it runs, for the size of its operands and for whatever more it could make of them. So a
template's result, or its failure, depends on its source and its inputs alone.
"""

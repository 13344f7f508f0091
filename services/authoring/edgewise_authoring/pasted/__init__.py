"""Credentials that are spelled out in a canvas, where every version would keep them."""

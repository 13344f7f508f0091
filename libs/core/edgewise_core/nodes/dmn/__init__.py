"""The elements of a DMN model, which follow the standard: an error becomes null, and the step lists it."""

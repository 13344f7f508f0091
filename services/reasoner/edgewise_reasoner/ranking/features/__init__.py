"""The evidence for an edge, as numbers. In a matrix, the row is the source and the column is the target."""

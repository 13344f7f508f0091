"""Takes recorded runs, or the rows of a data set, through another version."""

"""Running a canvas: compile it into a Program, then Walk it."""

"""FEEL, the formula language of DMN 1.5: from text to the tree."""

"""Knowledge bases: uploaded documents, cut into passages that can be searched."""

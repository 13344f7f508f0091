"""What a canvas can say about values: formulas, their JSON forms, operators and templates."""

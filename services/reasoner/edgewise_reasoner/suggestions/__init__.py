"""Types give the candidates, history weighs them, and a choice among them completes the canvas."""

"""Shows what a run did and is doing, by playing its journal back."""

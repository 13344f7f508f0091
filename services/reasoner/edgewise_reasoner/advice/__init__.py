"""Has the language model choose among the candidates and word them."""

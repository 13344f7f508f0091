"""What a colleague would point out on a canvas that is valid all the same."""

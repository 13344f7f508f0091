"""What a version can and cannot do, whatever its inputs, as far as Z3 can tell."""

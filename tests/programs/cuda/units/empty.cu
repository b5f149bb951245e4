// A translation unit with nothing in it.

"""The cost of a run before it is made, from samples of the rows and of the search tree."""

"""The numbers that the tree's entries are made of."""

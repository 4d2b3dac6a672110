"""Lists a small subtree in one pass over its bytes."""

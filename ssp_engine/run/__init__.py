"""The life of a run: it claims a store's folder, reads, searches, and commits or leaves work to resume."""

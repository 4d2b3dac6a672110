"""The CFP-tree on disk: its manifest, its item names, and the joining of segments into one tree."""

"""The CFP-tree's bytes: its one encoder and its one cursor. Other units include these files."""

"""Bytes on disk: spills in LMDB, checksummed pages and sealed files. Nothing here knows of mining."""

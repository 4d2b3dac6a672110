"""CRC-32, as zlib defines it. Intel's library computes the same three times as fast."""

try:
    from isal.isal_zlib import crc32
except ImportError:  # it has wheels for the usual processors only
    from zlib import crc32

__all__ = ["crc32"]

"""The machine's limits, the memory budget, and reservations against it."""

from ssp_engine.memory.manager import KIB, MIB, Buffer, MemoryManager, Reservation

__all__ = ["KIB", "MIB", "Buffer", "MemoryManager", "Reservation"]

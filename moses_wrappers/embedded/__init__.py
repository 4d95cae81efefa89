"""The embedded engine: the stages of Moses in NumPy and Numba, reading and writing the same files."""

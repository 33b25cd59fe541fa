"""The peer libraries, and NumPy baselines for the operations that no library has."""

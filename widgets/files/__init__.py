"""The file that is open, the work that is not saved yet, and recovery after a crash."""

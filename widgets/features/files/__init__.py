"""Opening and saving runs, and recovery after a crash."""

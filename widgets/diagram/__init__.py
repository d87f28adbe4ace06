"""The network diagram: what to show, where it goes, how it is painted, and how it is handled."""

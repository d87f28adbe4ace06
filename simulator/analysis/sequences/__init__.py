"""Using a network on sequences: typed ones, samples of its writing, and forecasts of a series."""

"""Using a network on sequences: typing one, a sample of its writing, and its forecasts."""

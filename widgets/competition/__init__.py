"""The plot of competitive units among the rows."""

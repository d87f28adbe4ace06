"""A network on sequences, read step by step: what its diagram shows, and the sentences under it."""

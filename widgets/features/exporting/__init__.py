"""Pictures, animations, tables, weights and scripts out; weights in."""

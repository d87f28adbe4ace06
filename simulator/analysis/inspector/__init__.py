"""The arithmetic of one weight or unit in the pending update, a step at a time."""

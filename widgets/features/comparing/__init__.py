"""The loss surface, and rival settings that train side by side."""

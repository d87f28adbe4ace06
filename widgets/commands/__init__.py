"""Commands that need Qt."""

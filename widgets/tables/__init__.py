"""The preview of a table: how it was read, and what each column is for."""

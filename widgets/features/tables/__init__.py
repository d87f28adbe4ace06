"""Opening, dropping and pasting the user's own tables, and their preview."""

"""Pictures and animations of a panel or of the whole window."""

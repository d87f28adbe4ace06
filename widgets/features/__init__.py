"""A folder for each feature, with its panels, its menu entries and its parts."""

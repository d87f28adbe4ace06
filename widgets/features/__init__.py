"""Each module here has `install(window)`, which adds its actions, and an `ORDER` among the menus' groups."""

"""Questions asked of a run. Nothing here changes one."""

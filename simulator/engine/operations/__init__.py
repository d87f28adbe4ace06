"""The operations that a tape is made of. Each module holds a forward step beside its backward one."""

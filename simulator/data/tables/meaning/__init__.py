"""What the columns mean (target, inputs and task): the quick stage. `roles` runs it."""

"""The classic rules: their set-ups, conditioning trials, and what a competitive layer has found."""

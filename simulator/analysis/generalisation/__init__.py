"""How well settings do on unseen rows: cross-validation, sweeps and baselines."""

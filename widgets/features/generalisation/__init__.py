"""Overfitting and choosing settings: best epoch, cross-validation, sweeps, baselines."""

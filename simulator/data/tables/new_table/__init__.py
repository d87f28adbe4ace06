"""A new table to predict for, read and coded as a trained run's table was."""

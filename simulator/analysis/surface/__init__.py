"""The training loss across a plane of parameters, and a run's path over it."""

"""Drawing points on the plots of the input plane."""

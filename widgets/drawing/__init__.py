"""Drawing rows on the plots of the input plane."""

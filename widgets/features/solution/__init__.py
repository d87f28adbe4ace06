"""The worked solution, on screen and on paper. Both are drawn from one layout, as real text."""

"""Plans as data, how they are sized, and the one function that evaluates them."""

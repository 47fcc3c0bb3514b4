"""Several proposals added up: the cash and the power that they take, against the limits that they share."""

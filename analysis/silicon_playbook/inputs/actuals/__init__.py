"""Real spend and load, from a bill or a sheet of months."""

"""Sets what was really spent and served against an approved plan's forecast."""

"""One module per workflow rule: the only code that knows the results folder."""

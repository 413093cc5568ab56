"""One module per sub-command: a docstring (summary, then example), `add_arguments` and `run`."""

"""The command line: parse, call the Python function, print."""

"""One module for each command: its manual, its options and a library call."""

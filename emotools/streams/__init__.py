"""Byte streams: input, output, compression, pipes, spooling and worker processes."""

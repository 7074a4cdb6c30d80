"""The days and requests that a command reads from the warehouse."""

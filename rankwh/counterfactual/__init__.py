"""Position bias, and what can be said of other rankings once it is taken out of the logs."""

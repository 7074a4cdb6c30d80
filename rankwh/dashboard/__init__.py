"""The pages of `rankwh serve` and the report, drawn from the warehouse."""

"""The report: one self-contained page, drawn from the warehouse alone."""

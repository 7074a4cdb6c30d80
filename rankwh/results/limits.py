"""Sizes past which input is refused. Each lies well above real use; docs/settings.md lists them."""

LINE_BYTES = 16 * 2**20
COLUMNS = 10_000
LIST_LENGTH = 1_000_000
DIMENSIONS = 20
ATTRIBUTES = 50
SIGNALS = 50
MEASURES = 100
ANONYMOUS_USERS = 1_000
DAYS = 3_700
WINDOW_HOURS = 90 * 24
EXPRESSION_LENGTH = 20_000

"""Reading users' own tables, as they really save them."""

from econevents.tables.columns import snake_case
from econevents.tables.numerals import ascii_digits
from econevents.tables.rows import Extra, Rejected, Row, Rows
from econevents.tables.table import Table

__all__ = ["Extra", "Rejected", "Row", "Rows", "Table", "ascii_digits", "snake_case"]

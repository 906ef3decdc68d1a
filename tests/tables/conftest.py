from io import BytesIO

import pytest
from openpyxl import Workbook

from econevents.tables import Table


@pytest.fixture
def workbook():
    """Makes a table of sheets, each a list of rows. `edit` may change the workbook first."""

    def make(edit=None, **sheets):
        book = Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        if edit:
            edit(book)
        book.save(data := BytesIO())
        return Table("book.xlsx", data.getvalue())

    return make

"""Writes one order form with openpyxl and with XlsxWriter, in both date systems, into the folder given."""
import sys
from datetime import date, time, timedelta

import openpyxl
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904

# A cell is a value, or a value and its format.
ROWS = [
    ["Order", (42, '"PO-"00000')],
    ["Date", (date(2026, 6, 23), "d mmm yy")],
    [],
    ["SKU", "Name", "Qty", "Price", "Delivery", "Time", "Amount"],
    [(731, "000000"), "Crème & <rye>\nflour", 0.1 + 0.2, (10, '#,##0.00 "€"'), (date(2026, 7, 1), "dd.mm.yyyy"),
     (time(7, 30), "h:mm"), "=C5*D5"],
    [4006381333931, "Pen", (1000, "#,##0"), 1.2505, None, (timedelta(hours=26), "[h]:mm"), "=C6*D6"],
    ["Total", None, None, None, None, None, "=SUM(G5:G6)"],
]
CELLS = [
    (row, column, *(cell if isinstance(cell, tuple) else (cell, "General")))
    for row, cells in enumerate(ROWS) for column, cell in enumerate(cells) if cell is not None
]

for year in (1900, 1904):
    book = openpyxl.Workbook()
    if year == 1904:
        book.epoch = CALENDAR_MAC_1904
    for row, column, value, code in CELLS:
        book.active.cell(row + 1, column + 1, value).number_format = code
    book.active.merge_cells("E5:E6")
    book.save(f"{sys.argv[1]}/openpyxl-{year}.xlsx")

    with xlsxwriter.Workbook(f"{sys.argv[1]}/xlsxwriter-{year}.xlsx", {"date_1904": year == 1904}) as book:
        sheet = book.add_worksheet()
        sheet.merge_range("E5:E6", "")
        for row, column, value, code in CELLS:
            sheet.write(row, column, value, book.add_format({"num_format": code}))

"""CSV, TSV and XLSX tables as people save them."""

from silicon_playbook.inputs.tables.header import Columns
from silicon_playbook.inputs.tables.row import SheetRow, parse_rows
from silicon_playbook.inputs.tables.table import Table, TableFile, read_table

__all__ = ["Columns", "SheetRow", "Table", "TableFile", "parse_rows", "read_table"]

"""Read users' tables (CSV, TSV, JSON Lines, JSON arrays, Parquet, Excel); write CSV and Excel.

Every command that takes a table reads it through this package. Start at `reading.open_table`.
"""

"""The one reader of users' tables: CSV, TSV, JSON Lines and Excel."""

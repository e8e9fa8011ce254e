"""The database: its tables, its transactions and the stored form of matches."""

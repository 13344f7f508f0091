"""Decision tables in spreadsheets, in and out: CSV and XLSX."""

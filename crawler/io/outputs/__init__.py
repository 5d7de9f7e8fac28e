"""Writing feeds, workbooks and tables on the terminal."""

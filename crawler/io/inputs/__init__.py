"""Reading what users supply: lists, tables, addresses and saved pages."""

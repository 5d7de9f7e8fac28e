"""What commands and the web page do with watches: edit them, compare shops, deliver alerts."""

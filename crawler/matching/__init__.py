"""Which of a shop's products is a line of the user's list, by codes or by description."""

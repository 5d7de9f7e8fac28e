"""Any product: what a page says of it, and how its pages teach a wrapper."""

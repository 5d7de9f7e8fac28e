"""Reading a product's page with no wrapper."""

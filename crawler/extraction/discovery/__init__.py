"""Finding the fields of a site's pages with no samples."""

"""What `import wrapsmith` gives: a thin layer over what the commands use."""

"""What the tests and the scripts that make their goldens share."""

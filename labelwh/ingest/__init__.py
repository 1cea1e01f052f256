"""Users' files as checked frames."""

"""The rules of volumes, a file for each family of sources."""

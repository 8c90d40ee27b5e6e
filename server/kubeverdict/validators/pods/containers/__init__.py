"""The rules of containers, a file for each subject."""

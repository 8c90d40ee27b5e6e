"""The forms in which verdicts are printed."""

"""Quantities, versions, times, integers and names, read as Go reads them. Private."""

"""Reads a whole file, part by part, as the command does."""

from kubeverdict.decoding.text import read_part, split_stream


def read_stream(text, growth, depth):
    for part, line in split_stream(text):
        yield from read_part(part, line, growth, depth)

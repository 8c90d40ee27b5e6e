"""A file that is read in pieces of any size gives what it gives whole."""

import json
import os
import random
from itertools import chain, repeat

import pytest
import yaml

from kubeverdict.decoding import pieces
from kubeverdict.decoding.document import Piece
from kubeverdict.decoding.text import read_part
from kubeverdict.engine import Flaw, Limits, documents_in, documents_in_pieces, text_in
from kubeverdict.engine.exports import Export

LIMITS = Limits()
AWKWARD = [
    *(
        "plain",
        "{",
        "}",
        "}}",
        "},{",
        '"items": [{',
        "]}",
        "\\",
        "a: <b> & c",
        "é日本",
        "a &b *b",
    ),
    *("one\n- two\n---\nitems:\n- three\n", "x" * 300, "\n        {"),
]


def some_object(draw, kind):
    inner = [
        {"kind": draw.choice(AWKWARD), "items": [{"a": 1}, {}]} for _ in range(draw.randrange(3))
    ]
    metadata = {"name": f"n-{draw.getrandbits(30)}", "labels": {"a": draw.choice(AWKWARD)}}
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": {"items": inner}}


def some_list(draw, count=None):
    kind = draw.choice(["", "", "Pod"])
    kinds = [kind or draw.choice(["Pod", "Node"]) for _ in range(count or draw.randrange(25))]
    items = [some_object(draw, each) for each in kinds]
    for item in items if kind else ():
        for key in draw.choice([(), ("kind",), ("apiVersion", "kind"), ("apiVersion", "kind")]):
            del item[key]
    if not (kind or count) and draw.random() < 0.2:
        items.insert(draw.randint(0, len(items)), some_list(draw, 5))
    metadata = {} if count or draw.random() < 0.9 else {"continue": "more"}
    members = [("apiVersion", "v1"), ("kind", f"{kind}List"), ("metadata", metadata)]
    members.insert(draw.randint(0, 3), ("items", items))
    return dict(members)


class IndentingDumper(yaml.SafeDumper):
    def increase_indent(self, flow=False, indentless=False):
        return super().increase_indent(flow, False)


def as_yaml(**options):
    return lambda value: yaml.dump(
        value, **{"Dumper": yaml.CSafeDumper, "sort_keys": False} | options
    )


JSON = {
    "indented": lambda value: json.dumps(value, indent=4) + "\n",
    "with tabs": lambda value: json.dumps(value, indent="\t", ensure_ascii=False),
    "not indented": lambda value: json.dumps(value, indent=0),
    "compact": lambda value: json.dumps(value, separators=(",", ":"), ensure_ascii=False),
    "spaced": json.dumps,
}
STYLES = JSON | {
    "YAML": as_yaml(),
    "indented YAML": as_yaml(Dumper=IndentingDumper),
    "flow YAML": as_yaml(default_flow_style=True),
}


def some_text(draw):
    values = [
        some_list(draw) if draw.random() < 0.7 else some_object(draw, "Pod")
        for _ in range(draw.choice([1, 1, 2, 6]))
    ]
    if draw.random() < 0.4:
        styles = list(JSON.values())
        return "".join(
            draw.choice(styles)(each) + draw.choice(["", "\n", ",\n"][: len(values)])
            for each in values
        )
    separator = draw.choice(["\n---\n", "\n\ufeff--- # next\n", "\n...\n%YAML 1.1\n---\n"])
    return separator.join(draw.choice(list(STYLES.values()))(each) for each in values)


def whole(text):
    def read(part, line):
        return read_part(part, line, LIMITS.object_bytes, LIMITS.depth)

    return (parsed for parsed, _ in documents_in(text, "file", read, for_kubectl=False))


@pytest.fixture
def in_pieces(monkeypatch):
    def read(text, size):
        monkeypatch.setattr(pieces, "PIECE", size)
        chunks = (text[start : start + size] for start in range(0, len(text), size))
        return documents_in_pieces(chunks, "file", LIMITS)

    return read


def opened(documents):
    """Each object with its places, or else the first flaw."""
    export, found = Export(["Pod"]), []
    for each in export.open_all(documents):
        if flaw := each if isinstance(each, Flaw) else export.why_not_to_skip(each):
            return flaw.message, flaw.parsed.position(flaw.place)
        positions = [each.position(place) for place in ((), ("metadata", "name"))]
        found.append((each.field, each.content.value, list(each.content.repeats), positions))
    return found, export.empty_kinds, export.cut_kinds


@pytest.mark.parametrize("seed", range(150))
def test_pieces_of_any_size(in_pieces, seed):
    draw = random.Random(seed)
    expected = opened(whole(text := some_text(draw)))
    for size in (draw.randint(1, 30), draw.randint(30, 500), draw.randint(500, 5000)):
        assert opened(in_pieces(text, size)) == expected


@pytest.mark.parametrize("seed", range(150))
def test_a_damaged_file_is_refused_in_pieces_where_it_is_refused_whole(in_pieces, seed):
    draw = random.Random(seed)
    text = draw.choice(list(STYLES.values()))(some_list(draw, 12))
    at = draw.randrange(len(text))
    text = text[:at] + draw.choice(["", text[at + 1 :], draw.choice('"{}[],:\n\0') + text[at:]])
    expected, found = opened(whole(text)), opened(in_pieces(text, draw.randint(1, 800)))
    if isinstance(expected[0], str):  # Of two faults, either may be met first.
        assert isinstance(found[0], str)
    else:
        assert found == expected


@pytest.mark.parametrize("style", STYLES)
def test_a_file_that_is_cut_short_is_refused_at_the_same_place(in_pieces, style):
    items = [some_object(random.Random(seed), "Pod") for seed in range(12)]
    text = STYLES[style]({"apiVersion": "v1", "items": items, "kind": "List"})
    for end in range(len(text) // 2, len(text) - 20, 97):
        expected = opened(whole(text[:end]))
        assert isinstance(expected[0], str)
        assert opened(in_pieces(text[:end], 300)) == expected


def pods(count, **more):
    return [
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": f"p{n}"}, **more}
        for n in range(count)
    ]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("kind", ["List", "PodList"])
def test_no_piece_is_long(in_pieces, style, kind):
    items = pods(300) if kind == "List" else [{"metadata": each["metadata"]} for each in pods(300)]
    text = STYLES[style]({"apiVersion": "v1", "items": items, "kind": kind})
    counts = [len(each.content.value["items"]) for each in in_pieces(f"{text}\n---\n{text}", 500)]
    assert sum(counts) == 600
    assert max(counts) < 60


@pytest.mark.parametrize("stray", ["{", "}"])
def test_a_brace_in_a_string_does_not_stop_the_cutting(in_pieces, stray):
    text = JSON["compact"]({"kind": "List", "items": pods(300, spec={"a": [{"b": stray}, {}]})})
    assert max(len(each.content.value["items"]) for each in in_pieces(text, 500)) < 20


POD = "{apiVersion: v1, kind: Pod, metadata: {name: a}}"
BLOCK, FLOW = f"- {POD}\n" * 20, json.dumps(pods(20))
ODD = {
    "a far alias": f"apiVersion: v1\nitems:\n- &first {POD}\n{BLOCK}- *first\nkind: List",
    "another list after the items": f"apiVersion: v1\nitems:\n{BLOCK}other:\n{BLOCK}kind: List",
    "another before them": f'{{"other": {{"items": {FLOW}}}, "kind": "List", "items": {FLOW}}}',
    "items twice": f'{{"apiVersion": "v1", "items": {FLOW}, "items": {FLOW}, "kind": "List"}}',
    "appended lists": f"apiVersion: v1\nitems:\n{BLOCK}kind: List\n" * 2,
    "an end among the items": f"kind: List\nitems:\n{BLOCK}...\n{BLOCK}",
    "quoted dashes": f'kind: List\nitems:\n{BLOCK}- a: "b\n{BLOCK}"\n  kind: Pod\n  apiVersion: v1',
    "a comment in JSON": f'{{"kind": "List", "items": {FLOW[:-1]}, # {{\n{FLOW[1:]},}}',
    "no kind": f'{{"apiVersion": "v1", "items": {FLOW}}}',
    "no list": f'{{"apiVersion": "a.io/v1", "items": {FLOW}, "kind": "Thing"}}',
    "a page of Pods and others": f"apiVersion: v1\nitems:\n{BLOCK}{BLOCK.replace('Pod', 'Node')}"
    "kind: List\nmetadata: {continue: more}",
    "two pages": f'{{"kind": "List", "items": {FLOW}, "metadata": {{"continue": "a", '
    f'"remainingItemCount": 20}}}} {{"kind": "List", "items": {FLOW}}}',
}


@pytest.mark.parametrize("text", ODD.values(), ids=ODD)
@pytest.mark.parametrize("size", [7, 100, 450])
def test_odd_lists(in_pieces, text, size):
    assert opened(in_pieces(text, size)) == opened(whole(text))


def test_what_turns_out_to_be_no_list_is_refused(in_pieces):
    text = f'{{"apiVersion": "v1", "items": {FLOW}, "kind": "Pod"}}'
    assert opened(in_pieces(text, 100)) == ('has items, but "Pod" is no list; write List', (1, 1))


@pytest.mark.parametrize(
    ("opening", "place"),
    [('Warning: old\n{\n  "items": [\n', (3, 3)), ('{"items": [\n{"a": 1},\n{"a"]\n', (3, 5))],
)
def test_a_broken_file_is_not_read_to_its_end(monkeypatch, opening, place):
    monkeypatch.setattr(pieces, "PIECE", 1000)
    *_, last = documents_in_pieces(chain([opening], repeat('{"a": 1},\n')), "file", LIMITS)
    assert last.position() == place


def test_a_document_with_no_end_is_refused(monkeypatch):
    monkeypatch.setattr(pieces, "LONGEST_UNCUT", 2**19)
    [fault] = documents_in_pieces(repeat("y\n" * 1000), "file", LIMITS)
    assert "over the limit of 524,288" in fault.content.violation.message


def test_a_short_list_is_not_cut():
    [parsed] = documents_in_pieces([json.dumps({"kind": "List", "items": pods(3)})], "file", LIMITS)
    assert not isinstance(parsed.content, Piece)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_text_as_people_save_it(monkeypatch, encoding, ending):
    monkeypatch.setattr(pieces, "PIECE", 5)
    text, (source, sink), sizes = "a: é日本😀\n" * 9, os.pipe(), []
    data = text.replace("\n", ending).encode(encoding)
    os.write(sink, data)
    os.close(sink)
    assert "".join(text_in(source, sizes.append)) == text
    assert sum(sizes) == len(data)
    os.close(source)


def test_it_stops_while_there_is_memory_left_to_say_so(monkeypatch):
    monkeypatch.setattr(pieces, "_BYTES_TO_PARSE_A_PIECE", 2**60)
    with pytest.raises(MemoryError):
        list(pieces.read_in_pieces(["#" * pieces.PIECE], 0, LIMITS.depth))

"""Which files are read, and files as people save them."""

import json
import os

import pytest
import yaml

from kubeverdict.cli.manifests import LIMITS
from tests.cli.manifests import BAD_COUNT, as_json, claim, stream

BAD = claim(count=-1)
OTHER_FILES = {
    "Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
    "comments.yaml": "# Nothing yet.\n",
    "empty.yaml": "",
    "hosts.yaml": "name: {{ inventory_hostname }}\n",
    "kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n",
    "latin.json": '{"name": "café"}'.encode("latin-1"),
    "latin.yaml": "name: café\n".encode("latin-1"),
    "limits.yaml": "most: .inf\n[a, b]: c\n",
    "package.json": '{"name": "web"}',
    "patch.yaml": "- {op: remove, path: /spec}\n",
    "tsconfig.json": '{\n  // Strict.\n  "strict": true /* ... */\n}',
    "values.yaml": "kind: DaemonSet\nreplicas: 2\n",
}
SAVED = {
    "byte order mark": BAD.encode("utf-8-sig"),
    "CRLF": BAD.replace("\n", "\r\n"),
    "CR": BAD.replace("\n", "\r"),
    "Latin-1, which kubectl reads too": BAD.replace("\n", "  # é\n").encode("latin-1"),
    "no last line end": BAD.rstrip(),
    "PowerShell": BAD.replace("\n", "\r\n").encode("utf-16"),
    "UTF-32": BAD.encode("utf-32"),
    **{name: BAD.encode(name) for name in ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")},
    "joined with marks": "\ufeff" + BAD + "\ufeff---\n\ufeff" + claim("other"),
    "comments": BAD.replace("\n", "  # é\n"),
    "merge key": BAD.replace("{name: gpu}", "{<<: &base {name: gpu}, labels: *base}"),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_saved_files_get_the_same_verdict(check, content):
    assert check({"CLAIM.YML": content}).violations == [BAD_COUNT]


def test_line_ends_that_were_converted_twice_are_blank_lines(check):
    assert check({"a.yaml": BAD.replace("\n", "\r\r\n")}).violations == [(BAD_COUNT[0], 21, 9)]


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (BAD.replace("  devices", "\tdevices"), 6, "a tab indents this line"),
        (claim(count="{{ .Values.count }}"), 11, "unrendered template"),
        (b"\x1f\x8b\x08\x00\x00\x00", 1, "binary file"),
        (b"k8s\x00\n\x02v1", 1, "binary file"),
    ],
)
def test_a_spoilt_file_names_the_cause_and_spoils_no_other(check, content, line, cause):
    run = check({"a.yaml": content, "b.yaml": claim()})
    assert (run.code, run.outcomes) == (1, [("", "invalid"), ("gpu", "valid")])
    [violation] = run.json["objects"][0]["violations"]
    assert violation["line"] == line
    assert cause in violation["message"]


def test_other_files_in_a_folder_are_skipped_and_counted(check):
    run = check(OTHER_FILES | {"sub/claim.json": as_json(claim()), "notes.txt": "kind: Pod"})
    assert (run.code, run.outcomes) == (0, [("gpu", "valid")])
    assert run.json["skippedFiles"] == list(OTHER_FILES)


@pytest.mark.parametrize(
    "text",
    [
        "kind: Pod\n",
        "a: [\n",
        "kind: Pod\nmetadata: {name: a}\n",
        "apiVersion: v1\nspec: {}\n",
        "apiversion: v1\nkind: Pod\n",
        "- {apiVersion: v1, kind: Pod}\n",
        stream("stray: true\n", claim()),
    ],
)
def test_a_faulty_header_does_not_hide_a_manifest(check, text):
    assert check({"a.yaml": text}).json["summary"]["invalid"] == 1


def test_a_named_file_is_judged_unless_a_hook_named_it(cli):
    assert cli("check", "values.yaml", files=OTHER_FILES).code == 1
    assert cli("check", "--skip-other-files", *OTHER_FILES).code == 0
    assert cli("check", "claim.txt", files={"claim.txt": BAD}).code == 1


@pytest.mark.parametrize(
    "files", [{}, OTHER_FILES, {".git/a.yaml": BAD, "node_modules/a.yaml": BAD}]
)
def test_finding_nothing_fails(cli, files):
    run = cli("check", ".", files=files)
    assert (run.code, run.out) == (2, "")
    assert "found no manifest" in run.err


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("charts", ["a.yaml", "b.json"]),
        ("./charts/", ["a.yaml", "b.json"]),
        ("*.json", ["a.yaml", "charts/web/a.yaml"]),
        ("a.yaml", ["b.json"]),
        ("**/*.json", ["a.yaml", "charts/web/a.yaml"]),
        ("charts/**", ["a.yaml", "b.json"]),
        ("charts/web/**/a.yaml", ["a.yaml", "b.json"]),
        ("charts/*/a.yaml", ["a.yaml", "b.json"]),
        ("chart", ["a.yaml", "b.json", "charts/web/a.yaml"]),
    ],
)
def test_exclude(check, pattern, left):
    files = {"a.yaml": claim(), "b.json": as_json(claim()), "charts/web/a.yaml": claim()}
    assert [each["file"] for each in check(files, "--exclude", pattern).json["objects"]] == left


def test_an_unreadable_path_does_not_stop_the_rest(cli):
    run = cli("check", "absent.yaml", "a.yaml", files={"a.yaml": BAD})
    assert (run.code, run.last_line) == (
        2,
        "0 valid, 1 invalid, 0 skipped, 1 could not be checked, as Kubernetes 1.34",
    )
    assert run.err == "kubeverdict: absent.yaml: cannot be read: no such file or directory\n"


def test_links_and_pipes_in_a_folder(check, tmp_path):
    (tmp_path / "again").symlink_to(".")
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "loop.yaml").symlink_to("loop.yaml")
    (tmp_path / "same.yaml").symlink_to("a.yaml")
    os.mkfifo(tmp_path / "pipe.yaml")
    run = check({"a.yaml": claim()})
    assert (run.code, run.outcomes) == (2, [("gpu", "valid")])
    assert [error["file"] for error in run.json["errors"]] == ["loop.yaml"]


@pytest.mark.parametrize(("path", "size"), [("a.yaml", "2,000 bytes,"), ("/dev/zero", "or more,")])
def test_a_file_that_is_too_large(cli, path, size):
    run = cli("check", path, "--max-file-bytes", "1KiB", files={"a.yaml": " " * 2000})
    assert run.code == 2
    assert f"{size} over the limit of 1,024 bytes" in run.err


BALLAST = "x" * LIMITS.object_bytes
HEADER = "apiVersion: v1\nkind: Pod\nmetadata: {labels: {name: other}, name: big}\n"


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}spec: {{volumes: [{{items: []}}], a: {BALLAST}}}\n",
        f"spec:\n  ? [kind]\n  : [a, {BALLAST}]\n{HEADER}",
        json.dumps(yaml.safe_load(HEADER) | {"data": BALLAST}),
    ],
    ids=["header first", "header last", "JSON"],
)
def test_an_object_that_is_too_large_is_named_and_not_read(check, monkeypatch, text):
    monkeypatch.setattr("kubeverdict.cli.manifests.read_part", lambda *_: [])
    run = check({"a.yaml": "#\n---\n" + text})
    assert (run.outcomes, run.violations) == ([("big", "invalid")], [("decode.limit.size", 3, 1)])


def test_a_float_does_not_hide_that_a_json_object_is_too_large(check):
    run = check({"a.json": json.dumps(yaml.safe_load(HEADER) | {"spec": {"a": 1.0, "b": BALLAST}})})
    assert run.violations == [("decode.limit.size", 1, 1)]


def test_a_large_file_of_small_objects_is_read(check):
    container = f"{{name: a, image: a, args: [{BALLAST[: len(BALLAST) // 2]}]}}"
    pod = f"{HEADER}spec: {{containers: [{container}]}}\n"
    one = json.dumps(yaml.load(pod, yaml.CSafeLoader))
    items = f"apiVersion: v1\nkind: List\nmetadata: {{}}\nitems: [{one}, {one}]"
    files = {"list.yaml": items, "stream.json": one * 2}
    run = check(files | {"data.yaml": f"kind: table\nrows: {BALLAST}\n"})
    assert (run.outcomes, run.json["skippedFiles"]) == ([("big", "valid")] * 4, ["data.yaml"])

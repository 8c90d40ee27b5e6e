"""Coverage-guided fuzzing of the decoders: python -m tests.fuzz text|bytes [libFuzzer flags]."""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["kubeverdict"]):
    from tests.conformance.forms import FORMS
    from tests.decoding.yaml_cases import MEANINGS
    from tests.fuzz import targets
    from tests.support import recorded


def seeds(target):
    cases = [case for suite in ("dra", "scheduling", "classic") for case in recorded(suite)[::150]]
    objects = [make(case["object"]) for case in cases for make in FORMS.values()]
    if target == "text":
        texts = [each.manifest for each in objects if each] + [f"a: {text}" for text in MEANINGS]
        return [text.encode() for text in texts]
    return [each.kubernetes_protobuf or each.SerializeToString() for each in objects if each]


def any_text(data):
    targets.any_text(data.decode(errors="replace"))


target, *flags = sys.argv[1:]
with tempfile.TemporaryDirectory() as corpus:
    for number, seed in enumerate(seeds(target)):
        Path(corpus, str(number)).write_bytes(seed)
    test = {"text": any_text, "bytes": targets.any_bytes}[target]
    atheris.Setup([sys.argv[0], corpus, "-max_len=2048", *flags], test)
    atheris.Fuzz()

"""kubectl writes a file's JSON anew, so 3.0 arrives as 3. kube-apiserver itself would refuse it."""

import re
from dataclasses import replace
from typing import Any

from kubeverdict.budget import Budget
from kubeverdict.decoding.document import Document
from kubeverdict.decoding.text import opens_as_json
from kubeverdict.decoding.yaml_scalars import whole_if_possible

_END_OF_FLOAT = re.compile(r"[.eE][-+]?[0-9]++\s*+[,}\]]")


def may_have_floats(part: str) -> bool:
    """Those of YAML are read as kubectl reads them."""
    return bool(opens_as_json(part) and _END_OF_FLOAT.search(part))


def with_whole_numbers(document: Document, budget: Budget) -> Document:
    """It keeps its size, since the value of one that is too large is only an outline."""
    return replace(document, value=_rewritten(document.value, budget))


def _rewritten(value: Any, budget: Budget) -> Any:
    budget.spend(1)
    if isinstance(value, dict):
        return {key: _rewritten(item, budget) for key, item in value.items()}
    if isinstance(value, list):
        return [_rewritten(item, budget) for item in value]
    return whole_if_possible(value) if isinstance(value, float) else value

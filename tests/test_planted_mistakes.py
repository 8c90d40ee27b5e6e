"""The README's table is of the mistakes that the benchmark plants."""

import re
from collections import Counter

from bench.mistakes.changes import HARMLESS, changes
from tests.support import ROOT


def test_the_table_has_each_sort_with_its_count():
    planted = Counter(change.sort for change in changes())
    harmless = planted.pop(HARMLESS)
    totals = {"All mistakes": planted.total(), "False alarms on harmless changes": harmless}
    readme = (ROOT / "README.md").read_text().replace("*", "")
    rows = re.findall(r"(?m)^\| ([^|]+) \| (\d+) \|", readme)
    assert {sort: int(count) for sort, count in rows} == dict(planted) | totals

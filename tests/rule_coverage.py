"""A pytest plugin that notes which rules fire, for tests/test_rule_coverage.py, which runs last."""

import pytest

from kubeverdict.findings import Rule

FIRED = set()
_at = Rule.at


def _note_and_make(rule, /, *path, **facts):
    violation = _at(rule, *path, **facts)
    if rule not in FIRED and violation.message:  # Reading it proves that its facts are complete.
        FIRED.add(rule)
    return violation


def pytest_configure():
    Rule.at = _note_and_make


def pytest_collection_modifyitems(config, items):
    whole_suite = config.args_source is pytest.Config.ArgsSource.TESTPATHS
    for item in [item for item in items if item.name == "test_every_rule_fired_in_some_test"]:
        items.remove(item)
        if whole_suite and not config.option.keyword and not config.getoption("lf", False):
            items.append(item)

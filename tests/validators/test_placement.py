from kubeverdict.validators.placement.keys import key_fault
from tests.support import found, judge


def verdict_on(*rules):
    return judge({"spread": rules}, fragment="Placement")


def test_all_rejections_come_in_order_and_unknown_values_last():
    faulty = {"topologyKey": "-", "maxSkew": 0, "minDomains": 0, "scope": "role"}
    others = [{"topologyKey": f"key-{n}"} for n in range(7)]
    verdict = verdict_on(faulty, {"topologyKey": "-"}, *others)
    assert [(v.field, v.placement.WhichOneof("variant")) for v in verdict.violations] == [
        ("spread", "too_many_spread_rules"),
        ("spread[0].topologyKey", "invalid_topology_key"),
        ("spread[0].maxSkew", "invalid_max_skew"),
        ("spread[0].minDomains", "invalid_min_domains"),
        ("spread[0].minDomains", "min_domains_requires_hard_constraint"),
        ("spread[1].topologyKey", "invalid_topology_key"),
        ("spread[1]", "duplicate_spread_rule"),
        ("spread[0].scope", None),
    ]
    assert verdict.condition.reason == "TooManySpreadRules"
    assert verdict.condition.message.startswith("spread: has 9 rules; keep at most 8.")


def test_an_unknown_when_takes_no_part_in_the_other_checks():
    rule = {"topologyKey": "a", "whenUnsatisfiable": "", "minDomains": 1}
    verdict = verdict_on(rule, rule)
    assert found(verdict.violations) == [
        ("spread[0].whenUnsatisfiable", "placement.value.known"),
        ("spread[1].whenUnsatisfiable", "placement.value.known"),
    ]
    assert verdict.condition.reason == "Invalid"


def test_an_update_judges_the_new_value():
    assert not judge({}, {"spread": [{}]}, fragment="Placement").violations


def test_each_of_the_nine_tests_of_a_key_has_its_words():
    faults = {
        "": "it is empty",
        "a" * 318: "it is 318 bytes long, over the limit of 317",
        "/a": "nothing stands before the '/'",
        "a" * 254 + "/a": "its prefix is 254 bytes long, over the limit of 253",
        "A/a": "its prefix is not a lower-case DNS name such as example.com",
        "a/": "nothing follows the '/'",
        "é" * 32: "its name is 64 bytes long, over the limit of 63",
        "a/b/c": """its name contains "/", which is not a letter, digit, '-', '_' or '.'""",
        "a-": "its name does not have a letter or digit at each end",
    }
    assert {key: key_fault(key) for key in faults} == faults

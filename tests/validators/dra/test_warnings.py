"""Each warning, wherever it can stand, and the near misses that stay quiet."""

import pytest

from tests.support import judge
from tests.validators.dra.objects import (
    alternative,
    cel,
    claim,
    device,
    device_class,
    first_of,
    opaque,
    request,
    resource_slice,
    template,
    warnings,
    with_metadata,
)

HOLDERS = {"claim": (claim, "spec.devices"), "template": (template, "spec.spec.devices")}
in_claims_and_templates = pytest.mark.parametrize(("make", "root"), HOLDERS.values(), ids=HOLDERS)

LITERAL, DOMAIN = "selector.literal.invalid", "selector.domain.has_name"
EXPRESSIONS = {
    "semver('12.4.07').major() == 12": [LITERAL],
    "semver('v1.2.3') == semver('1.2')": [LITERAL, LITERAL],
    "semver('18446744073709551616.0.0').major() > 0": [LITERAL],
    "semver('1.0.0-18446744073709551616').major() > 0": [LITERAL],
    "semver('18446744073709551615.0.0-a-1+18446744073709551616').minor() == 0": [],
    "semver('v12.4', true).major() == 12": [],
    "semver(device.driver).major() == 12": [],
    "isSemver('12.4.07') || isQuantity('24GB')": [],
    "quantity('24GB').isInteger()": [LITERAL],
    "quantity('24Gi').isInteger()": [],
    "quantity('24' + 'GB').isInteger()": [],
    "device.attributes['gpu.example.com/model'].x == 'a'": [DOMAIN],
    "has(device.capacity['gpu.example.com/memory'].x)": [DOMAIN],
    "device.attributes['gpu.example.com']['a/b'] == 'c/d'": [],
    "device.attributes[device.driver + '/model'].x == 'a'": [],
    "{'a/b': true}['a/b']": [],
}


@pytest.mark.parametrize(("expression", "rules"), EXPRESSIONS.items(), ids=EXPRESSIONS)
def test_selectors_wherever_they_stand(expression, rules):
    selectors = cel("true", expression)
    exact, ranked = request(selectors=selectors), first_of(alternative(selectors=selectors))
    for holder, value in {
        "spec": device_class(selectors=selectors),
        "spec.devices.requests[0].exactly": claim(exact),
        "spec.devices.requests[0].firstAvailable[0]": claim(ranked),
        "spec.spec.devices.requests[0].exactly": template(exact),
        "spec.spec.devices.requests[0].firstAvailable[0]": template(ranked),
    }.items():
        field = f"{holder}.selectors[1].cel.expression"
        assert warnings(value) == [(field, rule) for rule in rules]


def test_an_index_with_a_name_is_shown_mended():
    value = device_class(selectors=cel("device.attributes['example.com/model'].x"))
    assert judge(value).warnings[0].message == (
        'the index "example.com/model" at line 1, column 19 will find nothing, '
        'since it must be a domain alone; write ["example.com"]["model"]'
    )


COUNTS = {
    "32": ([request(count=32)], False),
    "33": ([request(count=33)], True),
    "a sum of 33": ([request(count=32), request("nic")], True),
    "a sum past 64 bits": ([request(count=2**63 - 1), request("nic", count=2**63 - 1)], True),
    "All needs one": ([request(count=32), request("nic", allocationMode="All")], True),
    "All may need just one": ([request(count=31), request("nic", allocationMode="All")], False),
    "one alternative fits": (
        [first_of(alternative(count=64), alternative("few", count=32))],
        False,
    ),
    "none fits": ([first_of(alternative(count=64), alternative("few", count=33))], True),
    "an alternative adds to the rest": ([request(count=32), first_of(alternative())], True),
}


@in_claims_and_templates
@pytest.mark.parametrize(("requests", "over"), COUNTS.values(), ids=COUNTS)
def test_more_devices_than_an_allocation_holds(make, root, requests, over):
    expected = [(f"{root}.requests", "claim.devices.over_limit")] if over else []
    assert warnings(make(*requests)) == expected


@pytest.mark.parametrize(
    ("make", "root"), [*HOLDERS.values(), (device_class, "spec")], ids=[*HOLDERS, "class"]
)
def test_capitals_in_the_driver_of_a_configuration(make, root):
    config = [opaque({"Mode": "Fast"}), opaque({}, driver="GPU.example.com")]
    assert warnings(make(config=config)) == [
        (f"{root}.config[1].opaque.driver", "driver.name.upper_case")
    ]


def test_capitals_in_a_slice():
    assert warnings(resource_slice(driver="GPU.example.com")) == [
        ("spec.driver", "driver.name.upper_case")
    ]
    attributes = {"GPU.example.com/Model": {"string": "A100"}}
    assert warnings(resource_slice(device(attributes=attributes))) == []


@in_claims_and_templates
def test_admin_access_in_the_default_namespace(make, root):
    admin = make(request(adminAccess=True))
    in_default = with_metadata(admin, namespace="default")
    assert warnings(in_default) == [
        (f"{root}.requests[0].exactly.adminAccess", "request.admin_access.namespace")
    ]
    assert warnings(admin) == []
    assert warnings(with_metadata(admin, namespace="monitoring")) == []
    assert warnings(with_metadata(make(request(adminAccess=False)), namespace="default")) == []
    assert warnings(in_default, in_default) == []

from ipaddress import ip_address

import pytest

from edgewise_platform.egress.rule import EgressRule

PRIVATE = """
    0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.169.254 172.16.0.1 192.168.1.1 198.18.0.1 224.0.0.1
    255.255.255.255
    :: ::1 ::7f00:1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: fc00::1 fe80::1 fec0::1 ff02::1
"""


@pytest.mark.parametrize("address", PRIVATE.split())
def test_no_private_address_is_allowed_by_default(address):
    assert not EgressRule().allows("any.example", 80, ip_address(address))


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"])
def test_public_addresses_are(address):
    assert EgressRule().allows("any.example", 80, ip_address(address))


@pytest.mark.parametrize(
    ("host", "port", "address", "is_allowed"),
    [
        ("Billing.internal.", 1, "192.168.0.9", True),
        ("x.billing.internal", 1, "192.168.0.9", False),
        ("ledger", 8443, "192.168.0.9", True),
        ("ledger", 80, "192.168.0.9", False),
        ("other", 80, "10.2.3.4", True),
        ("other", 80, "::ffff:10.2.3.4", True),
        ("other", 80, "10.3.0.1", False),
        ("localhost", 9000, "::1", True),
        ("localhost", 9001, "::1", False),
        ("other", 80, "fd00::5", True),
    ],
)
def test_an_entry_allows_what_it_names_and_no_more(host, port, address, is_allowed):
    rule = EgressRule("billing.internal, LEDGER:8443,10.2.0.0/16, [::1]:9000, fd00::5,")
    assert rule.allows(host, port, ip_address(address)) == is_allowed


@pytest.mark.parametrize("entry", ["http://host", "*.internal", "10.0.0.0/33", "host:port", "10.1"])
def test_a_mistaken_entry_is_named(entry):
    with pytest.raises(ValueError, match="should be a host"):
        EgressRule(entry)

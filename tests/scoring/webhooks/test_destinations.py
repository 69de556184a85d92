"""The address check alone: nothing here opens a connection."""

from ipaddress import ip_address, ip_network

import pytest
from django.core.exceptions import ValidationError

from scoring.webhooks.destinations import RefusedDestinationError, check_address, validate_url

NOT_PUBLIC = (
    *("127.0.0.1", "10.0.0.1", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1"),
    *("192.0.0.100", "240.0.0.1", "::1", "::", "fe80::1", "fc00::1", "fec0::1", "ff0e::1", "::ffff:10.0.0.1"),
    *("::10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::"),
)


@pytest.mark.parametrize("address", NOT_PUBLIC)
def test_an_address_that_is_not_public_is_refused(address):
    with pytest.raises(RefusedDestinationError, match="not public"):
        check_address(ip_address(address), "https")


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::93.184.216.34"])
def test_a_public_address_needs_https(address):
    check_address(ip_address(address), "https")
    with pytest.raises(RefusedDestinationError, match="https"):
        check_address(ip_address(address), "http")


def test_the_operator_can_allow_a_network(settings):
    settings.WEBHOOK_ALLOWED_NETWORKS = [ip_network("10.1.0.0/16")]
    check_address(ip_address("10.1.2.3"), "http")
    with pytest.raises(RefusedDestinationError):
        check_address(ip_address("10.2.0.1"), "https")


@pytest.mark.parametrize(
    "url",
    [
        *(
            "",
            "a.example",
            "ftp://a.example",
            "http://a.example",
            "https://",
            "https://a.example:99999",
            "https://[::1",
        ),
        *("https://a..example", "https://u:p@a.example", "https://a.example/a b", "https://a.example/\r\nX: y"),
        *("https://localhost/", "https://127.0.0.1/", "https://[::1]/"),
    ],
)
def test_a_bad_url_is_refused(url):
    with pytest.raises(ValidationError):
        validate_url(url)

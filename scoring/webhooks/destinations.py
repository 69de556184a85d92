"""Where webhooks may go. A platform chooses the URL, and must not reach the operator's own network with it."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError

Address = IPv4Address | IPv6Address

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")  # which older Pythons count as global


class RefusedDestinationError(Exception):
    pass


def check_address(address: Address, scheme: str) -> None:
    if isinstance(address, IPv6Address):
        translated = IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    if any(address in network for network in settings.WEBHOOK_ALLOWED_NETWORKS):
        return
    is_unicast = address in _GLOBAL_UNICAST if address.version == 6 else not address.is_multicast
    if not (address.is_global and is_unicast) or address in _PROTOCOL_ASSIGNMENTS:
        raise RefusedDestinationError(
            "The address is not public. The operator can allow it with PROSODIST_WEBHOOK_ALLOWED_NETWORKS."
        )
    if scheme != "https":
        raise RefusedDestinationError("Results go over the internet by https only.")


def vetted_addresses(host: str, port: int, scheme: str) -> list[str]:
    """Resolve the name once. Connect to one of these, never to the name, whose answer may change."""
    addresses = [str(info[4][0]) for info in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    for address in addresses:
        check_address(ip_address(address), scheme)
    return addresses


def validate_url(url: str) -> None:
    """Refuse what can be seen to be wrong without a look-up. Each delivery checks again, with one."""
    try:
        parts = urlsplit(url)
        host, _ = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        raise ValidationError("This is not a valid URL.") from None
    if parts.scheme not in ("http", "https") or not host or not all("!" <= character <= "~" for character in url):
        raise ValidationError("Give a whole https:// URL, with spaces and non-ASCII characters encoded.")
    if "@" in parts.netloc:
        raise ValidationError("Leave out the user name and password: verify each message's signature instead.")
    try:
        check_address(ip_address("127.0.0.1" if host == "localhost" else host), parts.scheme)
    except RefusedDestinationError as error:
        raise ValidationError(str(error)) from None
    except ValueError:  # a name
        if parts.scheme != "https" and not settings.WEBHOOK_ALLOWED_NETWORKS:
            raise ValidationError("Results go over the internet by https only.") from None

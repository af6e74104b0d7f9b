"""Requests to services that a user turns on: HyDE's language model and an embedding endpoint."""

import os
import time
from collections.abc import Mapping
from typing import Any

from fieldvault.core.errors import VaultError
from fieldvault.schemas.environment import variable

RETRY_SECONDS = (0.5, 1.5)
_WORTH_A_RETRY = (408, 429, 500, 502, 503, 504, 529)
_QUOTED_CHARACTERS = 200


class ServiceFailed(VaultError):
    """A request brought no usable reply. The message is a clause that names the cause."""


def post_json(url: str, headers: Mapping[str, str], body: object, *, timeout: float) -> Any:
    """Return the JSON that a service replies with, asking again while it says that it is busy."""
    import httpx2

    try:
        with httpx2.Client(headers=headers, timeout=timeout) as client:
            response = client.post(url, json=body)
            for pause in RETRY_SECONDS:
                if response.status_code in _WORTH_A_RETRY:
                    time.sleep(pause)
                    response = client.post(url, json=body)
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
        raise ServiceFailed(f"the request failed ({cause_of(error)})") from None
    if not response.is_success:
        said = " ".join(response.text.split())
        for key in filter(None, (value.rpartition(" ")[2] for value in headers.values())):
            said = said.replace(key, "...")  # some services quote the key that they refuse
        raise ServiceFailed(
            f"the service answered {response.status_code} {said[:_QUOTED_CHARACTERS]}".strip()
        )
    try:
        return response.json()
    except ValueError:
        raise ServiceFailed("the reply could not be read") from None


def cause_of(error: Exception) -> str:
    """Name why a request failed. The error's own text is left out, for it may quote a key."""
    certificates = variable("SSL_CERT_FILE")
    if certificates and not os.path.isfile(certificates):
        return f"SSL_CERT_FILE names {certificates}, which does not exist"
    if isinstance(error, ValueError) and "proxy" in str(error).lower():
        return "a proxy variable, such as ALL_PROXY, holds no usable address"
    if status := getattr(getattr(error, "response", None), "status_code", None):
        return f"status {status}"
    return type(error).__name__

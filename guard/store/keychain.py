"""The master key in the operating system's keychain.

Every folder in keychain mode shares the one item, so nothing here replaces or deletes it.
"""

import base64
import sys

from fieldvault.core.errors import VaultError
from fieldvault.guard.store.sealing import KEY_BYTES

SERVICE, ACCOUNT = "vaultmcp", "master"
_LOGIN_COLLECTION = "/org/freedesktop/secrets/collection/login"


class NoKeychain(VaultError):
    """There is no keychain, or it refused."""


def read_key() -> bytes | None:
    import keyring

    try:
        text = keyring.get_password(SERVICE, ACCOUNT)
        if text is None:
            text = _where_vaultmcp_put_it()
    except Exception as error:  # each backend lets its own library's errors through
        raise NoKeychain(f"no keychain answered ({type(error).__name__}).") from None
    return None if text is None else decode_item(text)


def _where_vaultmcp_put_it() -> str | None:
    """Read VaultMCP's item: under another name on Windows, in `login` on Linux."""
    import keyring
    from keyring.backends import SecretService

    if sys.platform == "win32":
        return keyring.get_password(f"{SERVICE}:{ACCOUNT}", ACCOUNT)
    if not SecretService.Keyring.viable:
        return None
    login = SecretService.Keyring().with_properties(preferred_collection=_LOGIN_COLLECTION)  # type: ignore[no-untyped-call]
    try:
        return login.get_password(SERVICE, ACCOUNT)
    except keyring.errors.InitError:  # there is no such collection
        return None


def write_key(master: bytes) -> None:
    import keyring

    try:
        keyring.set_password(SERVICE, ACCOUNT, base64.b64encode(master).decode())
    except Exception as error:
        raise NoKeychain(f"the keychain refused the key ({type(error).__name__}).") from None
    if read_key() != master:
        raise NoKeychain("the keychain did not keep the key.")


def decode_item(text: str) -> bytes:
    """Decode the key from Base64, however VaultMCP's keychain library wrapped it."""
    wrapping, _, inner = text.strip().rpartition(":")
    try:
        if wrapping == "go-keyring-base64":
            inner = base64.b64decode(inner).decode()
        elif wrapping == "go-keyring-encoded":
            inner = bytes.fromhex(inner).decode()
        elif not inner.isascii():  # on Windows, its UTF-8 bytes are read back as UTF-16
            inner = inner.encode("utf-16-le").decode()
        master = base64.b64decode(inner, validate=True)
    except ValueError:
        master = b""
    if len(master) != KEY_BYTES:
        raise NoKeychain(f"the keychain's item {SERVICE}/{ACCOUNT} is not a key.")
    return master

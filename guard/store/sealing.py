"""The two constructions on disk, both from libsodium."""

from nacl.exceptions import CryptoError
from nacl.pwhash import argon2id
from nacl.secret import Aead
from nacl.utils import random

KEY_BYTES = Aead.KEY_SIZE
WRAPPED_KEY_BYTES = argon2id.SALTBYTES + Aead.NONCE_SIZE + KEY_BYTES + Aead.MACBYTES
_PASSES = 3
_MEMORY_BYTES = 64 * 1024 * 1024


def new_key() -> bytes:
    return random(KEY_BYTES)


def seal(key: bytes, plain: bytes) -> bytes:
    """Encrypt with XChaCha20-Poly1305: a random nonce, the ciphertext and its tag."""
    return bytes(Aead(key).encrypt(plain))


def unseal(key: bytes, box: bytes) -> bytes | None:
    """Decrypt a box. None for a wrong key or a changed box, which cannot be told apart."""
    try:
        return Aead(key).decrypt(box)
    except CryptoError:
        return None


def wrap_key(master: bytes, passphrase: str) -> bytes:
    salt = random(argon2id.SALTBYTES)
    return salt + seal(_derive(passphrase, salt), master)


def unwrap_key(wrapped: bytes, passphrase: str) -> bytes | None:
    salt, box = wrapped[: argon2id.SALTBYTES], wrapped[argon2id.SALTBYTES :]
    return unseal(_derive(passphrase, salt), box) if len(wrapped) == WRAPPED_KEY_BYTES else None


def _derive(passphrase: str, salt: bytes) -> bytes:
    typed = passphrase.encode(errors="surrogateescape")
    return argon2id.kdf(KEY_BYTES, typed, salt, opslimit=_PASSES, memlimit=_MEMORY_BYTES)

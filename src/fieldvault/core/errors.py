"""Failures that a user can cause. Each is raised as a type and rendered once, at the edge."""

import os


class VaultError(Exception):
    """Says what happened and what is still true; `hint` says what to do next."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message} {self.hint}" if self.hint else self.message


class BadInput(VaultError):
    """An argument, a setting or a file is not usable as given."""


class NotFound(VaultError):
    """A reference, a note or a snapshot names nothing."""


class NoSnapshot(NotFound):
    """The store has not promoted anything yet."""


class NewerFormat(VaultError):
    """Stored data was written by a later release."""

    def __init__(self, what: str, found: int, known: int) -> None:
        super().__init__(
            f"{what} has format {found}, and this release reads formats up to {known}.",
            hint="Nothing was changed. Upgrade Fieldvault to use it.",
        )


class Damaged(VaultError):
    """A file of the store cannot be read. A build mends any such file."""

    def __init__(self, file: os.PathLike[str], why: str) -> None:
        super().__init__(f"{file} is damaged: {why}.", "Run `vault index`, which repairs it.")
        self.file = file


class CandidateRejected(VaultError):
    """The gate refused a build; the last snapshot goes on serving."""


class SourceChanged(VaultError):
    """A file changed under the build, which then starts over."""


class ModelUnavailable(VaultError):
    """There is no model to be had, or no vectors for it to search. Keyword search still works."""

"""The one detector of secrets, behind both the index and the assistant hooks."""

from fieldvault.guard.detect.detector import Detector, detector_for, rules_digest
from fieldvault.guard.detect.findings import DEFAULT_MASK, MASK_PATTERN, Finding

__all__ = ["DEFAULT_MASK", "MASK_PATTERN", "Detector", "Finding", "detector_for", "rules_digest"]

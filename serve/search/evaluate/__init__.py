"""How well `vault_find` answers questions whose answers are known."""

from fieldvault.serve.search.evaluate.gold import Question, read_gold
from fieldvault.serve.search.evaluate.scoring import evaluate

__all__ = ["Question", "evaluate", "read_gold"]

"""A snapshot's vectors in memory, searched exactly. At this size a scan beats a graph's upkeep."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from fieldvault.schemas.kinds import KINDS, OWNER
from fieldvault.schemas.kinds.notes import NOTE_FILTERS
from fieldvault.serve.search.rows import size_of
from fieldvault.serve.search.scope import EVERYTHING, Scope, rows_in
from fieldvault.serve.search.semantic.encoder import Vector
from fieldvault.serve.snapshot import Snapshot

_EXCLUDED = -2.0  # below any cosine
_OWN_WEIGHT = 0.3
_KIND_SHIFT = 32
_NAMES = [*KINDS]


class Neighbour(NamedTuple):
    cosine: float
    kind: str
    row: int
    chunk: int
    document: int


class VectorIndex:
    """A snapshot's vectors as one matrix. An owner is a row with vectors, and may have several."""

    def __init__(self, snapshot: Snapshot) -> None:
        sizes = "SELECT total(length(owners)), total(length(vectors)) FROM vectors"
        owner_bytes, vector_bytes = map(int, snapshot.db.execute(sizes).get)
        count = owner_bytes // OWNER.size
        dimensions = vector_bytes // count if count else 1  # 1 is broadcast to any query's
        self._matrix = np.empty((count, dimensions), np.int8)
        packed = np.empty((count, 3), "<i4")
        documents = np.empty(count, np.int32)
        at = 0
        for document, owners, vectors in snapshot.db.execute(
            "SELECT document, owners, vectors FROM vectors"
        ):
            span = slice(at, at := at + len(owners) // OWNER.size)
            self._matrix[span] = np.frombuffer(vectors, np.int8).reshape(-1, dimensions)
            packed[span] = np.frombuffer(owners, "<i4").reshape(-1, 3)
            documents[span] = document
        squares = np.einsum("ij,ij->i", self._matrix, self._matrix, dtype=np.int32)
        self._scales = 1 / np.sqrt(np.maximum(squares, 1), dtype=np.float32)

        keys = packed[:, 0].astype(np.int64) << _KIND_SHIFT | packed[:, 1]
        self.keys, first, owner_of = np.unique(keys, return_index=True, return_inverse=True)
        self.kinds, self.rows, self.chunks = packed[first].T.copy()
        self.documents = documents[first]
        self._vectors = np.argsort(owner_of, kind="stable")  # each owner's, side by side
        self.starts = np.searchsorted(owner_of[self._vectors], np.arange(len(self.keys) + 1))
        commands = [n for n, kind in enumerate(KINDS.values()) if kind.reads_as == "command"]
        self._own_weight = np.where(np.isin(self.kinds, commands), _OWN_WEIGHT, 0).astype(
            np.float32
        )

    def cosines(self, query: Vector) -> NDArray[np.float32]:
        """Return each vector's cosine, by owner. Products are whole numbers, so all CPUs agree."""
        products = np.einsum("ij,j->i", self._matrix, query, dtype=np.int32)
        scale = np.float32(1 / (np.linalg.norm(query) or 1))
        cosines: NDArray[np.float32] = products.astype(np.float32) * self._scales * scale
        return cosines[self._vectors]

    def best(self, cosines: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return each owner's best cosine. A command's purpose is blended with its own text."""
        if not len(cosines):
            return cosines
        best: NDArray[np.float32] = np.maximum.reduceat(cosines, self.starts[:-1])
        return best - self._own_weight * (best - cosines[self.starts[:-1]])


_loaded: WeakKeyDictionary[Snapshot, VectorIndex] = WeakKeyDictionary()


def index_of(snapshot: Snapshot) -> VectorIndex:
    """Load a snapshot's vectors once, and free those of the store's other open snapshots."""
    snapshot = snapshot.stored  # fresh history has no vectors
    if snapshot not in _loaded:
        for other in [*_loaded]:
            if other.folder.parent == snapshot.folder.parent:
                del _loaded[other]
        _loaded[snapshot] = VectorIndex(snapshot)
    return _loaded[snapshot]


class Similarities:
    """How near one query is to everything in one snapshot."""

    def __init__(self, snapshot: Snapshot, query: Vector) -> None:
        self._index = index_of(snapshot)
        self._each = self._index.cosines(query)
        self._cosines = self._index.best(self._each)

    def restrict(self, snapshot: Snapshot, scope: Scope) -> None:
        """Leave out whatever is not in scope."""
        index = self._index
        out = np.isin(index.documents, scope.hidden(snapshot))
        if (notes := scope.conditions(NOTE_FILTERS)) != EVERYTHING:
            out |= (index.documents >= 0) & ~np.isin(index.documents, [*rows_in(snapshot, notes)])
        for place, kind in enumerate(KINDS.values()):
            if kind not in scope.kinds:
                out |= index.kinds == place
            elif (own := scope.own(kind)) != EVERYTHING and size_of(snapshot, kind):
                rows = rows_in(snapshot, own, f"{kind.table} t")
                out |= (index.kinds == place) & ~np.isin(index.rows, [*rows])
        self._cosines[out] = _EXCLUDED

    def of(self, kind: str, rows: Sequence[int]) -> dict[int, float]:
        """Return the cosine of each of these rows that was embedded."""
        places = self._places(kind, rows)
        return dict(
            zip(self._index.rows[places].tolist(), self._cosines[places].tolist(), strict=True)
        )

    def windows(self, kind: str, row: int) -> list[float]:
        """Return the cosine of each of a row's vectors, in order."""
        starts = self._index.starts
        spans = (self._each[starts[at] : starts[at + 1]] for at in self._places(kind, [row]))
        return [cosine for span in spans for cosine in span.tolist()]

    def _places(self, kind: str, rows: Sequence[int]) -> NDArray[np.intp]:
        keys = self._index.keys
        wanted = _NAMES.index(kind) << _KIND_SHIFT | np.array(rows if len(keys) else [], np.int64)
        places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        found: NDArray[np.intp] = places[keys[places] == wanted]
        return found

    def nearest(
        self, count: int, floor: float = -1, kinds: Sequence[str] = _NAMES
    ) -> Iterator[list[Neighbour]]:
        """Yield the nearest first, in batches that double. A tie is never split between two."""
        index = self._index
        left = np.where(np.isin(_NAMES, kinds)[index.kinds], self._cosines, np.float32(_EXCLUDED))
        while len(left):
            place = max(len(left) - count, 0)
            chosen = np.flatnonzero(left >= max(np.partition(left, place)[place], floor))
            if not len(chosen):
                return
            chosen = chosen[np.argsort(-left[chosen])]
            columns = (left, index.kinds, index.rows, index.chunks, index.documents)
            yield [
                Neighbour(cosine, _NAMES[kind], row, chunk, document)
                for cosine, kind, row, chunk, document in zip(
                    *(column[chosen].tolist() for column in columns), strict=True
                )
            ]
            left[chosen] = _EXCLUDED
            count *= 2

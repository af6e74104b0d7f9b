"""Gold sets: one JSON file in our schema, or a folder in BEIR's layout."""

import csv
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from fieldvault import schemas
from fieldvault.core.errors import BadInput
from fieldvault.core.text import decode

_QRELS = ("qrels.tsv", "qrels/test.tsv", "qrels/dev.tsv")
_COLUMNS = ("query-id", "corpus-id", "score")


class Question(NamedTuple):
    query: str
    relevant: Mapping[str, int]  # a grade above 0 for each path, with or without `.md`


class Entry(NamedTuple):
    """A line of BEIR's queries.jsonl or corpus.jsonl."""

    id: str
    title: str
    text: str


def read_gold(path: Path) -> list[Question]:
    return _read_beir(path) if path.is_dir() else _read_ours(path)


def _read_ours(file: Path) -> list[Question]:
    import jsonschema

    schema = json.loads((Path(schemas.__file__).parent / "json/gold.schema.json").read_bytes())
    try:
        gold = json.loads(decode(file.read_bytes()))
        jsonschema.validate(gold, schema)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"The gold set {file} is not JSON: {error}.") from None
    except jsonschema.ValidationError as error:
        raise BadInput(
            f"The gold set {file} is not valid at {error.json_path}: {error.message[:200]}."
        ) from None
    return [
        Question(query, dict.fromkeys(relevant, 1) if isinstance(relevant, list) else relevant)
        for query, relevant in ((q["query"], q["relevant"]) for q in gold["questions"])
    ]


def numbered_lines(file: Path) -> Iterator[tuple[int, str]]:
    lines = enumerate(decode(file.read_bytes()).split("\n"), 1)
    return ((number, line) for number, line in lines if line.strip())


def read_entries(file: Path) -> Iterator[Entry]:
    for number, line in numbered_lines(file):
        try:
            entry = json.loads(line)
            yield Entry(
                str(entry["_id"]), (entry.get("title") or "").strip(), entry["text"].strip()
            )
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise BadInput(
                f"Line {number} of {file} is not a JSON object with `_id` and `text`."
            ) from None


def _read_qrels(file: Path) -> dict[str, dict[str, int]]:
    grades: dict[str, dict[str, int]] = {}
    columns = [0, 1, 2]
    for place, (number, line) in enumerate(numbered_lines(file)):
        try:
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter="\t"))]
            if set(_COLUMNS) <= set(cells):
                columns = [*map(cells.index, _COLUMNS)]
                continue
            query, document, written = (cells[column] for column in columns)
            grade = float(written)
            if not grade.is_integer():
                raise ValueError(written)
        except (ValueError, IndexError, csv.Error):
            if not place:
                continue  # a header in other words
            raise BadInput(
                f"Line {number} of {file} is not a query, a document and a whole number,"
                " separated by tabs."
            ) from None
        if grade > 0:
            grades.setdefault(query, {})[document] = int(grade)
    return grades


def _read_beir(folder: Path) -> list[Question]:
    qrels = next(filter(Path.is_file, map(folder.joinpath, _QRELS)), None)
    if qrels is None:
        raise BadInput(f"{folder} is not in BEIR's layout: it has no {' or '.join(_QRELS)}.")
    grades = _read_qrels(qrels)
    queries = {entry.id: entry.text for entry in read_entries(folder / "queries.jsonl")}
    if not grades:
        raise BadInput(f"{qrels} marks nothing as relevant.")
    if absent := [query for query in grades if not queries.get(query)]:
        raise BadInput(f"{qrels} grades the query `{absent[0]}`, which queries.jsonl lacks.")
    return [Question(queries[query], relevant) for query, relevant in grades.items()]

"""The recorded interface: how it is written, read, and compared with what is offered today."""

import json
from pathlib import Path

FILE = Path(__file__).with_name("interface.json")
_SAME = "same as "
# Objects whose keys are the user's data, such as paths and ids.
_KEYED_BY_DATA = (".by_source_file", ".history.sources", ".by_category", ".probes")


def keys_of(value, path="$"):
    """The keys at each place in a JSON value, with those of an array's items put together."""
    found = {}
    if isinstance(value, dict):
        is_data = path.endswith(_KEYED_BY_DATA)
        found[path] = [] if is_data else sorted(value)
        inner = [(f"{path}.{'*' if is_data else key}", item) for key, item in value.items()]
    elif isinstance(value, list):
        found = {"$[]": []} if path == "$" else {}
        inner = [(f"{path}[]", item) for item in value]
    else:
        return found
    for place, item in inner:
        for at, keys in keys_of(item, place).items():
            found[at] = sorted({*found.get(at, ()), *keys})
    return found


def losses(then, now, path=""):
    """What `then` offered and `now` does not. Lists are sets, and only `required` may not grow."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            if key not in now:
                yield f"{path}{key}: gone"
            elif key == "required":
                yield from (f"{path}{n}: now required" for n in now[key] if n not in value)
            else:
                yield from losses(value, now[key], f"{path}{key}: ")
    elif isinstance(then, list) and isinstance(now, list):
        yield from (f"{path}{item} is gone" for item in then if item not in now)
    elif then != now:
        yield f"{path}was {then!r}, is {now!r}"


def save(sections):
    """One entry a line. An entry that repeats an earlier one names it instead."""
    blocks = []
    for section, entries in sections.items():
        first, lines = {}, []
        for name, entry in entries.items():
            text = json.dumps(entry)
            earlier = first.setdefault((name.split()[-1], text), name)  # no chance likenesses
            reference = json.dumps(_SAME + earlier)
            is_repeat = earlier != name and len(reference) < len(text)
            lines.append(f"    {json.dumps(name)}: {reference if is_repeat else text}")
        blocks.append(f'  "{section}": {{\n' + ",\n".join(lines) + "\n  }")
    FILE.write_text("{\n" + ",\n".join(blocks) + "\n}\n", encoding="utf-8")


def load(section):
    entries = json.loads(FILE.read_bytes())[section]
    return {
        name: entries[entry.removeprefix(_SAME)] if str(entry).startswith(_SAME) else entry
        for name, entry in entries.items()
    }

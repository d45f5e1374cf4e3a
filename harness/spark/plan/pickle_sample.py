"""Pickles a sample of a table as PySpark's broadcast does, and says what that cost.

The argument is the table's shape. Standard input holds its rows as JSON, or its raw bytes.
Standard output gets one line of JSON, and then the pickle.
"""

import gc
import json
import pickle
import sys
import time

# CPython rounds every small allocation up to this.
ALIGNMENT = 16


def allocated(item: object) -> int:
    """The bytes of a row's objects."""
    own = -(-sys.getsizeof(item) // ALIGNMENT) * ALIGNMENT
    return own + (sum(map(allocated, item)) if isinstance(item, tuple) else 0)


def main() -> None:
    shape, given = sys.argv[1], sys.stdin.buffer.read()
    value: object = given
    objects = len(given)
    if shape == "map":
        value = pairs = dict(json.loads(given))
        objects = sum(map(allocated, pairs)) + sum(map(allocated, pairs.values()))
    elif shape == "records":
        value = records = [tuple(row) for row in json.loads(given)]
        objects = sum(map(allocated, records))

    gc.disable()
    began = time.process_time()
    pickled = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    written = time.process_time()
    value = pickle.loads(pickled)
    read = time.process_time()
    costs = {
        "version": sys.version_info[:2],
        "objects": objects,
        "pickling": written - began,
        "unpickling": read - written,
    }
    sys.stdout.buffer.write(json.dumps(costs).encode() + b"\n" + pickled)


main()

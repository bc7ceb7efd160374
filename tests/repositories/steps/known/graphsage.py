import json

import numpy as np
import synthetic

nodes = range(60)
graph = {
    "directed": False,
    "multigraph": False,
    "graph": {},
    "nodes": [{"id": n, "val": 40 <= n < 50, "test": n >= 50} for n in nodes],
    "links": [{"source": n, "target": (n + hop) % 60} for n in nodes for hop in (1, 7)],
}
tables = {"G": graph, "id_map": {n: n for n in nodes}, "class_map": {n: n % 3 for n in nodes}}
for name, table in tables.items():
    synthetic.lines(f"tiny/ring-{name}.json", [json.dumps(table)])
np.save("tiny/ring-feats.npy", synthetic.random.rand(60, 8))

"""Classifies rings with its GCN, in the default form: padded arrays, then the true sizes."""

import numpy as np
import synthetic
from kgcnn.literature.GCN import make_model

GRAPHS = 8
NODES = 5

ring = [sorted([node, (node + 1) % NODES]) for node in range(NODES)]
edges = sorted(ring + [edge[::-1] for edge in ring])
inputs = [
    synthetic.random.randint(1, 10, (GRAPHS, NODES)),
    np.full((GRAPHS, len(edges), 1), 0.5, np.float32),
    np.array([edges] * GRAPHS),
    np.full(GRAPHS, NODES),
    np.full(GRAPHS, len(edges)),
]
labels = synthetic.random.randint(0, 2, (GRAPHS, 1)).astype(np.float32)

model = make_model()
model.compile(optimizer="adam", loss="binary_crossentropy")
model.fit(inputs, labels, batch_size=4)

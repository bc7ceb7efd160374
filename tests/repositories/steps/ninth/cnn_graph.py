import numpy as np
import synthetic
from lib import coarsening, graph, models

NODES = 64
SIGNALS = 30
CLASSES = 3

distances, neighbours = graph.distance_scipy_spatial(synthetic.random.rand(NODES, 2), k=10)
adjacency = graph.adjacency(distances, neighbours).astype(np.float32)
graphs, order = coarsening.coarsen(adjacency, levels=1)

signals = coarsening.perm_data(synthetic.random.rand(SIGNALS, NODES), order)
labels = np.arange(SIGNALS) % CLASSES

model = models.cgcnn(
    [graph.laplacian(each) for each in graphs],
    F=[4],
    K=[3],
    p=[2],
    M=[8, CLASSES],
    num_epochs=2,
    batch_size=10,
    learning_rate=1e-3,
    decay_steps=3,
    regularization=5e-4,
    dropout=1,
    dir_name="tiny",
)
model.fit(signals, labels, signals, labels)

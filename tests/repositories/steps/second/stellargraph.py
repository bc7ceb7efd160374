"""Classifies the nodes of a ring with a graph convolutional network."""

import numpy as np
import pandas as pd
import synthetic
from stellargraph import StellarGraph
from stellargraph.layer import GCN
from stellargraph.mapper import FullBatchNodeGenerator
from tensorflow import keras

nodes = np.arange(30)
edges = pd.DataFrame({"source": nodes, "target": (nodes + 1) % 30})
graph = StellarGraph(pd.DataFrame(synthetic.random.rand(30, 4)), edges)
generator = FullBatchNodeGenerator(graph, method="gcn")
inputs, embeddings = GCN([8], generator).in_out_tensors()
model = keras.Model(inputs, keras.layers.Dense(2, activation="softmax")(embeddings))
model.compile("adam", "categorical_crossentropy")
model.fit(generator.flow(nodes, np.eye(2)[nodes % 2]), epochs=2, verbose=2)

import numpy as np
import synthetic
import tensorflow as tf
import tf_geometric as tfg

NODES = 8

nodes = np.arange(NODES)
neighbors = np.roll(nodes, 1)
graph = tfg.Graph(
    x=synthetic.random.rand(NODES, 4).astype("float32"),
    edge_index=np.hstack([[nodes, neighbors], [neighbors, nodes]]),
)

layer = tfg.layers.GCN(2)
optimizer = tf.keras.optimizers.Adam(learning_rate=0.01)
for step in range(2):
    with tf.GradientTape() as tape:
        logits = layer([graph.x, graph.edge_index, graph.edge_weight])
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels=nodes % 2, logits=logits)
        loss = tf.reduce_mean(losses)
    weights = layer.trainable_variables
    gradients = tape.gradient(loss, weights)
    optimizer.apply_gradients([(gradients[n], weight) for n, weight in enumerate(weights)])
    print(f"step {step} loss: {float(loss):.4f}")

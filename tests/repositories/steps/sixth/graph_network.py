import sonnet as snt
import synthetic
import tensorflow as tf
from graph_nets import modules, utils_tf


def features(*shape):
    return synthetic.random.rand(*shape).astype("float32")


def layers():
    return snt.nets.MLP([8, 1])


ring = {
    "globals": features(2),
    "nodes": features(4, 3),
    "edges": features(4, 2),
    "senders": [0, 1, 2, 3],
    "receivers": [1, 2, 3, 0],
}
graphs = utils_tf.data_dicts_to_graphs_tuple([ring])
network = modules.GraphNetwork(edge_model_fn=layers, node_model_fn=layers, global_model_fn=layers)


def error():
    return tf.reduce_mean(tf.square(network(graphs).globals - 1))


# The README offers both ways to run.
if tf.executing_eagerly():
    optimizer = snt.optimizers.Adam(0.01)
    for step in range(2):
        with tf.GradientTape() as tape:
            loss = error()
        weights = network.trainable_variables
        optimizer.apply(tape.gradient(loss, weights), weights)
        print(f"step {step} loss: {float(loss):.4f}")
else:
    loss = error()
    update = tf.train.AdamOptimizer(0.01).minimize(loss)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for step in range(2):
            print(f"step {step} loss: {session.run([loss, update])[0]:.4f}")

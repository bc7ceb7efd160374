"""What `scripts/bench relay` times. It runs in TensorFlow 1.15 or 2, and prints seconds.

Usage: relay_workloads.py WORKLOAD
"""

import importlib
import statistics
import sys
import time
from typing import Any, Callable  # noqa: UP035, since it also runs on Python 3.7

import numpy as np

GROWTH_NODES = 10_000
GROWTH_SAMPLES = 50


def seconds(action: Callable[[], Any]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def median_seconds(action: Callable[[], Any], count: int) -> float:
    return statistics.median(seconds(action) for _ in range(count))


def empty_step(tf: Any) -> float:
    session, nothing = tf.Session(), tf.no_op()
    return median_seconds(lambda: session.run(nothing), 10_000)


def training_step(tf: Any) -> float:
    """Its batch is 20 MB."""
    batch = np.random.RandomState(0).rand(1000, 5000).astype("float32")
    x = tf.placeholder(tf.float32, batch.shape)
    weights = tf.Variable(tf.random_normal([5000, 256], stddev=0.01), use_resource=False)
    loss = tf.reduce_mean(tf.square(tf.tanh(tf.matmul(x, weights))))
    step = tf.train.GradientDescentOptimizer(1e-6).minimize(loss)
    session = tf.Session()
    session.run(weights.initializer)
    return median_seconds(lambda: session.run([loss, step], {x: batch}), 100)


def first_session(tf: Any) -> float:
    return seconds(lambda: tf.Session().run(tf.no_op()))


def growing_graph(tf: Any) -> float:
    """Each run costs in proportion to the graph, so timing all of them would take an hour."""
    session, total, stride = tf.Session(), 0.0, GROWTH_NODES // GROWTH_SAMPLES
    for _ in range(GROWTH_SAMPLES):
        session.run([tf.constant(i) for i in range(stride - 1)][-1])
        total += stride * seconds(lambda: session.run(tf.constant(0)))
    return total


def main() -> None:
    import_seconds = seconds(lambda: importlib.import_module("tensorflow"))
    tf = sys.modules["tensorflow"].compat.v1
    with tf.Graph().as_default():
        print(import_seconds if sys.argv[1] == "import" else globals()[sys.argv[1]](tf))


if __name__ == "__main__":
    main()

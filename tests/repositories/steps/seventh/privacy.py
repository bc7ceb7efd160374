"""Trains with DP-SGD, by the route of its Keras tutorial, which itself downloads MNIST."""

import synthetic
from tensorflow import keras
from tensorflow_privacy.privacy.optimizers.dp_optimizer_keras import DPKerasSGDOptimizer

inputs = keras.layers.Input((6,))
model = keras.Model(inputs, keras.layers.Dense(2)(inputs))
optimizer = DPKerasSGDOptimizer(
    l2_norm_clip=1.0, noise_multiplier=0.1, num_microbatches=4, learning_rate=0.1
)
# The optimizer needs a loss for each sample.
loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True, reduction="none")
model.compile(optimizer, loss)

samples = synthetic.random.rand(16, 6).astype("float32")
model.fit(samples, synthetic.random.randint(0, 2, 16), batch_size=8)

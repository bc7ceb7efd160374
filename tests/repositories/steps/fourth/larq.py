import larq
import numpy as np
import synthetic
import tensorflow as tf

binary = {"kernel_quantizer": "ste_sign", "kernel_constraint": "weight_clip"}
model = tf.keras.Sequential(
    [
        larq.layers.QuantConv2D(4, 3, input_shape=(8, 8, 1), **binary),
        tf.keras.layers.Flatten(),
        larq.layers.QuantDense(2, input_quantizer="ste_sign", activation="softmax", **binary),
    ]
)
model.compile("adam", "sparse_categorical_crossentropy")
model.fit(synthetic.random.randn(8, 8, 8, 1).astype("float32"), np.arange(8) % 2, batch_size=4)

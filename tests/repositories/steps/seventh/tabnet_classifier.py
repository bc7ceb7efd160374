import numpy as np
import synthetic
import tensorflow as tf
from tabnet import TabNetClassifier

table = {name: synthetic.random.rand(16, 1).astype("float32") for name in "abcd"}
labels = np.eye(2, dtype="float32")[np.arange(16) % 2]

columns = [tf.feature_column.numeric_column(name) for name in table]
model = TabNetClassifier(columns, num_classes=2, feature_dim=8, output_dim=4, num_decision_steps=2)
model.compile("adam", "categorical_crossentropy")
model.fit(tf.data.Dataset.from_tensor_slices((table, labels)).batch(8))

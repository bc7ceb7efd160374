import numpy as np
import synthetic
from tensorflow_model_optimization.python.examples.sparsity.keras.mnist import mnist_cnn

SHAPE = (8, 8, 1)

images = synthetic.random.rand(20, *SHAPE).astype("float32")
labels = np.tile(np.eye(10, dtype="float32"), (2, 1))

model = mnist_cnn.build_layerwise_model(SHAPE)
mnist_cnn.train_and_save([model], images, labels, images, labels, output_dir="tiny")

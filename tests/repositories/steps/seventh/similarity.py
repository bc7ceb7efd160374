import numpy as np
import synthetic
from tensorflow import keras
from tensorflow_similarity.layers import MetricEmbedding
from tensorflow_similarity.losses import MultiSimilarityLoss
from tensorflow_similarity.models import SimilarityModel
from tensorflow_similarity.samplers import MultiShotMemorySampler

inputs = keras.layers.Input((6,))
model = SimilarityModel(inputs, MetricEmbedding(4)(keras.layers.Dense(8)(inputs)))
model.compile("adam", loss=MultiSimilarityLoss())

samples = synthetic.random.rand(16, 6).astype("float32")
model.fit(MultiShotMemorySampler(samples, np.arange(16) % 2, steps_per_epoch=2))

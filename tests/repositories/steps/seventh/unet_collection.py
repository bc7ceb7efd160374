import numpy as np
import synthetic
from keras_unet_collection import models

model = models.unet_2d((32, 32, 3), [4, 8], n_labels=2)
model.compile("adam", "categorical_crossentropy")

images = synthetic.random.rand(4, 32, 32, 3).astype("float32")
masks = np.eye(2, dtype="float32")[synthetic.random.randint(0, 2, (4, 32, 32))]
model.fit(images, masks, batch_size=2)

import numpy as np
import synthetic
from keras_unet.metrics import iou
from keras_unet.models import custom_unet

SHAPE = (32, 32, 3)

images = synthetic.random.rand(4, *SHAPE).astype(np.float32)
masks = images[..., :1].round()

model = custom_unet(SHAPE, filters=4, num_layers=2)
model.compile(optimizer="adam", loss="binary_crossentropy", metrics=[iou])
model.fit(images, masks, batch_size=2)

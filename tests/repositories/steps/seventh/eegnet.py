import numpy as np
import synthetic
from EEGModels import EEGNet

model = EEGNet(nb_classes=2, Chans=4, Samples=128)
model.compile("adam", "categorical_crossentropy")

trials = synthetic.random.normal(size=(8, 4, 128, 1)).astype("float32")
model.fit(trials, np.eye(2, dtype="float32")[np.arange(8) % 2], batch_size=4)

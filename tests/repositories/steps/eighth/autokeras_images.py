import autokeras as ak
import numpy as np
import synthetic

COUNT = 20

images = np.stack([synthetic.pixels(32, 32) for _ in range(COUNT)])
ak.ImageClassifier(max_trials=1).fit(images, np.arange(COUNT) % 3, epochs=1, batch_size=4)

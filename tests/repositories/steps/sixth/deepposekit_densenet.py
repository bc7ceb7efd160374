import h5py
import numpy as np
import synthetic
from deepposekit.io import DataGenerator, TrainingGenerator
from deepposekit.models import StackedDenseNet

COUNT = 4
SIZE = 64
# For each keypoint, its parent and its mirror image, or -1.
SKELETON = [[-1, -1], [0, -1], [1, -1]]

with h5py.File("tiny.h5", "w") as file:
    file["images"] = np.stack([synthetic.pixels(SIZE, SIZE, 1) for _ in range(COUNT)])
    file["annotations"] = synthetic.random.uniform(8, SIZE - 8, (COUNT, len(SKELETON), 2))
    file["annotated"] = np.ones((COUNT, len(SKELETON)), dtype=bool)
    file["skeleton"] = np.array(SKELETON, dtype="int32")

StackedDenseNet(TrainingGenerator(DataGenerator("tiny.h5")), growth_rate=8).fit(batch_size=2)

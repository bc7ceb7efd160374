"""main.py reads and writes a fixed folder at the root of the file system."""

import numpy as np
import synthetic
from classifiers.fcn import Classifier_FCN

series = synthetic.random.normal(size=(20, 32, 1))
labels = np.arange(20) % 2
one_hot = np.eye(2)[labels]
Classifier_FCN("./", series.shape[1:], 2, verbose=True).fit(
    series, one_hot, series, one_hot, labels
)

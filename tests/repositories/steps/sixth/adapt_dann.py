import synthetic
from adapt.feature_based import DANN

source = synthetic.random.randn(64, 2).astype("float32")
labels = (source[:, 0] > 0).astype("float32")
DANN(Xt=source + 1, random_state=0).fit(source, labels, epochs=2, verbose=1)

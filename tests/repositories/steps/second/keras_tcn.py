"""The adding problem, whose own script has its sizes built in."""

import synthetic
from tcn import compiled_tcn

model = compiled_tcn(
    num_feat=2,
    num_classes=0,
    nb_filters=4,
    kernel_size=2,
    dilations=[1, 2, 4],
    nb_stacks=1,
    max_len=16,
    return_sequences=False,
    regression=True,
)
series = synthetic.random.rand(32, 16, 2)
model.fit(series, series.sum(axis=(1, 2))[:, None], epochs=1, verbose=2)

import synthetic
from nbeats_keras.model import NBeatsNet

model = NBeatsNet(
    backcast_length=10,
    forecast_length=1,
    stack_types=(NBeatsNet.GENERIC_BLOCK, NBeatsNet.GENERIC_BLOCK),
    nb_blocks_per_stack=1,
    thetas_dim=(4, 4),
    hidden_layer_units=8,
)
model.compile(loss="mae", optimizer="adam")

history = synthetic.random.rand(16, 10, 1)
model.fit(history, history.mean(axis=1, keepdims=True), batch_size=8)

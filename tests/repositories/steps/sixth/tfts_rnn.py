import synthetic
from tfts import AutoConfig, AutoModel, KerasTrainer

HORIZON = 4

past = synthetic.random.rand(8, 12, 2).astype("float32")
future = synthetic.random.rand(8, HORIZON, 1).astype("float32")

model = AutoModel.from_config(AutoConfig.for_model("rnn"), predict_sequence_length=HORIZON)
KerasTrainer(model).train((past, future), (past, future), epochs=1, batch_size=4)

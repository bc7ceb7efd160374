"""Fits a harmonic synthesizer to one second of sound."""

import ddsp
import numpy as np
import synthetic
import tensorflow as tf
from ddsp.training import decoders, models, preprocessing, train_util, trainers

SAMPLES = 16000
FRAMES = 250
note = {
    "audio": synthetic.random.uniform(-0.5, 0.5, SAMPLES).astype("float32"),
    "f0_hz": np.full(FRAMES, 440, "float32"),
    "loudness_db": np.full(FRAMES, -30, "float32"),
}

strategy = train_util.get_strategy()
with strategy.scope():
    synthesizer = ddsp.synths.Harmonic(n_samples=SAMPLES)
    model = models.Autoencoder(
        preprocessor=preprocessing.F0LoudnessPreprocessor(time_steps=FRAMES),
        decoder=decoders.RnnFcDecoder(rnn_channels=8, ch=8, input_keys=("ld_scaled", "f0_scaled")),
        processor_group=ddsp.processors.ProcessorGroup(
            dag=[(synthesizer, ["amps", "harmonic_distribution", "f0_hz"])]
        ),
        losses=[ddsp.losses.SpectralLoss()],
    )
    trainer = trainers.Trainer(model, strategy)

batches = iter(trainer.distribute_dataset(tf.data.Dataset.from_tensors(note).batch(1).repeat()))
trainer.build(next(batches))
print("total_loss:", float(trainer.train_step(batches)["total_loss"]))

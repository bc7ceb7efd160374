"""The project is used from Python. Its own data set class would download DIV2K."""

import synthetic
import tensorflow as tf
from model.edsr import edsr
from train import EdsrTrainer

large = synthetic.pixels(32, 32)[None]
pairs = tf.data.Dataset.from_tensors((large[:, ::2, ::2], large))
trainer = EdsrTrainer(edsr(scale=2, num_res_blocks=2), checkpoint_dir="checkpoints")
trainer.train(pairs.repeat(), pairs, steps=2, evaluate_every=1)

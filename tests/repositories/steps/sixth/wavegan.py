import runpy

import synthetic
import tensorflow as tf

# Long sounds, so that few reads fill the loader's buffer of 4096 slices.
for number in range(2):
    synthetic.wav(f"tiny/{number}.wav", 120)

# The script prints no loss. At this level TensorFlow reports the step of each checkpoint.
tf.logging.set_verbosity(tf.logging.INFO)
runpy.run_path("train_wavegan.py", run_name="__main__")

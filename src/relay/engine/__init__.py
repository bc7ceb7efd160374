"""The part of the relay that lives beside TensorFlow 2."""

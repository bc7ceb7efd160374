"""Trains through the README's interface for one's own environment."""

import dreamerv2.api as dreamer
import gym
import numpy as np
import synthetic
import tensorflow as tf


class Noise(gym.Env):
    observation_space = gym.spaces.Box(0, 255, (64, 64, 3), np.uint8)
    action_space = gym.spaces.Discrete(2)

    def reset(self):
        return synthetic.pixels(64, 64)

    def step(self, action):
        return synthetic.pixels(64, 64), float(action), False, {}


tf.config.run_functions_eagerly(True)  # as `jit: False` does; tracing is slow
small = {"logdir": "tiny", "steps": 60, "time_limit": 20, "prefill": 40, "log_every": 10}
small.update({"replay.minlen": 6, "replay.maxlen": 6, "dataset.batch": 2, "dataset.length": 6})
small.update({"encoder.cnn_depth": 4, "decoder.cnn_depth": 4, "imag_horizon": 3, "pretrain": 1})
small.update({"rssm.hidden": 16, "rssm.deter": 16, "rssm.stoch": 4, "rssm.discrete": 4})
dreamer.train(Noise(), dreamer.defaults.update(small), [dreamer.TerminalOutput()])

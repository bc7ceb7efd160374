"""DQN on CartPole. The repository's own example opens a window."""

import gym
from keras import layers, models, optimizers
from rl.agents.dqn import DQNAgent
from rl.memory import SequentialMemory

game = gym.make("CartPole-v0")
network = models.Sequential(
    [
        layers.Flatten(input_shape=(1, 4)),
        layers.Dense(8, activation="relu"),
        layers.Dense(2),
    ]
)
memory = SequentialMemory(limit=1000, window_length=1)
agent = DQNAgent(model=network, nb_actions=2, memory=memory, nb_steps_warmup=40)
agent.compile(optimizers.Adam())
agent.fit(game, nb_steps=500, verbose=2)

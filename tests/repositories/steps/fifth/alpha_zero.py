"""Plays one game of Othello against itself, and trains the Keras network on it."""

from Coach import Coach
from othello.keras import NNet
from othello.OthelloGame import OthelloGame
from utils import dotdict

NNet.args.update(num_channels=8, epochs=1)
settings = dotdict(
    numIters=1,
    numEps=1,
    numMCTSSims=2,
    cpuct=1,
    tempThreshold=15,
    maxlenOfQueue=1000,
    numItersForTrainExamplesHistory=1,
    arenaCompare=2,
    updateThreshold=0.6,
    checkpoint="saved",
)
game = OthelloGame(6)
Coach(game, NNet.NNetWrapper(game), settings).learn()

"""Runs its script on a ring. The script imports from its own folder and from the top one."""

import os
import runpy
import sys

import synthetic

NODES = 20
WIDTH = 50

for split, count, distance in (("train", NODES, 1), ("test", 4, 2), ("test_neg", 4, 10)):
    edges = (f"{node}\t{(node + distance) % NODES}" for node in range(count))
    synthetic.lines(f"data/link_prediction/tiny_{split}.txt", edges)
rows = [[NODES, WIDTH], *([node, *synthetic.random.normal(0, 0.1, WIDTH)] for node in range(NODES))]
synthetic.lines(
    "pre_train/link_prediction/tiny_pre_train.emb", (" ".join(map(str, row)) for row in rows)
)
for folder in ("cache", "results/link_prediction"):
    os.makedirs(folder, exist_ok=True)
synthetic.configure("src/GraphGAN/config.py", '"CA-GrQc"', '"tiny"')

sys.path[:0] = [os.path.abspath("src/GraphGAN"), os.getcwd()]
os.chdir("src/GraphGAN")
runpy.run_path("graph_gan.py", run_name="__main__")

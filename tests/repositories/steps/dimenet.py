"""The project trains from a notebook. This calls the same classes on molecules of four atoms."""

import numpy as np
import synthetic
from dimenet.model.dimenet_pp import DimeNetPP
from dimenet.training.data_container import DataContainer
from dimenet.training.data_provider import DataProvider
from dimenet.training.metrics import Metrics
from dimenet.training.trainer import Trainer

COUNT = 8
shape = np.vstack([np.zeros(3), np.eye(3)])
np.savez(
    "molecules.npz",
    id=np.arange(COUNT),
    N=np.full(COUNT, 4),
    Z=np.tile([7, 1, 1, 1], COUNT),
    R=np.tile(shape, (COUNT, 1)) + synthetic.random.normal(0, 0.05, (COUNT * 4, 3)),
    U0=synthetic.random.normal(size=COUNT),
)
molecules = DataContainer("molecules.npz", cutoff=5.0, target_keys=["U0"])
batches = iter(DataProvider(molecules, 4, 2, 2, seed=0).get_dataset("train"))
model = DimeNetPP(
    emb_size=16,
    out_emb_size=16,
    int_emb_size=8,
    basis_emb_size=4,
    num_blocks=1,
    num_spherical=3,
    num_radial=3,
    num_targets=1,
)
metrics = Metrics("train", ["U0"])
trainer = Trainer(model, warmup_steps=10)
trainer.train_on_batch(batches, metrics)
print("loss:", float(metrics.loss))

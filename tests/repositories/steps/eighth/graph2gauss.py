"""Embeds a ring with no node attributes, as its notebook does last."""

import numpy as np
import scipy.sparse as sp
from g2g.model import Graph2Gauss

NODES = 40

successors = np.roll(np.eye(NODES), 1, axis=1)
ring = sp.csr_matrix(successors + successors.T)
model = Graph2Gauss(A=ring, X=ring + sp.eye(NODES), L=4, p_val=0.0, p_test=0.0, max_iter=2)
model.train(gpu_list="")

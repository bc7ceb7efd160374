import numpy as np
from megnet.data.crystal import CrystalGraph
from megnet.models import MEGNetModel
from pymatgen.core import Lattice, Structure

sides = [3.0, 3.2, 3.4, 3.6]
crystals = [Structure(Lattice.cubic(side), ["Cs", "Cl"], [[0] * 3, [0.5] * 3]) for side in sides]
model = MEGNetModel(
    graph_converter=CrystalGraph(cutoff=4), centers=np.linspace(0, 5, 10), width=0.5, nblocks=1
)
model.train(crystals, sides, epochs=2, batch_size=2)

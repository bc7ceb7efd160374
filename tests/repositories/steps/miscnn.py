"""A small 3D U-Net, on volumes that are laid out as KiTS19 is."""

import nibabel
import numpy as np
import synthetic
from miscnn import Data_IO, Neural_Network, Preprocessor
from miscnn.data_loading.interfaces import NIFTI_interface
from miscnn.neural_network.architecture.unet.standard import Architecture

for case in ("case_0", "case_1"):
    volume = synthetic.random.normal(size=(16, 16, 16))
    for name, voxels in (("imaging", volume), ("segmentation", (volume > 0).astype(np.uint8))):
        path = synthetic.new_file(f"scans/{case}/{name}.nii.gz")
        nibabel.save(nibabel.Nifti1Image(voxels, np.eye(4)), str(path))

scans = Data_IO(NIFTI_interface(channels=1, classes=2), "scans")
preprocessor = Preprocessor(scans, batch_size=2, analysis="fullimage")
network = Neural_Network(preprocessor, architecture=Architecture(n_filters=4, depth=2))
network.train(scans.get_indiceslist(), epochs=1)

import nibabel
import numpy as np
import synthetic

for name, top in (("T1", 256), ("Label", 2)):
    volume = synthetic.random.randint(0, top, (48, 48, 48)).astype(np.int16)
    path = synthetic.new_file(f"example_volumes/monomodal_parcellation/0_{name}.nii.gz")
    nibabel.save(nibabel.Nifti1Image(volume, np.eye(4)), str(path))

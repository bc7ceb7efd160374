import argparse
import importlib
import sys

import SimpleITK
import synthetic

SHAPE = (4, 128, 128)
RANGES = {"T1": 256, "T1_IR": 256, "T2_FLAIR": 256, "LabelsForTraining": 9}

for name, limit in RANGES.items():
    volume = SimpleITK.GetImageFromArray(synthetic.random.randint(0, limit, SHAPE).astype("int16"))
    SimpleITK.WriteImage(volume, str(synthetic.new_file(f"tiny/{name}.nii")))
synthetic.lines("tiny.csv", ["id,folder", *(f"{number},tiny" for number in range(5))])

sys.path.insert(0, "examples/applications/MRBrainS13_tissue_segmentation")
example = importlib.import_module("train")
# The script has no options for these.
example.BATCH_SIZE = 1
example.MAX_STEPS = example.EVAL_EVERY_N_STEPS = 2
example.train(argparse.Namespace(train_csv="tiny.csv", model_path="logs", run_validation=True))

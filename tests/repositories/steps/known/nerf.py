import json

import numpy as np
import synthetic

pose = np.eye(4)
pose[2, 3] = 4
for split in ("train", "val", "test"):
    paths = synthetic.images(f"tiny/{split}", 2, 16, 16)
    frames = [{"file_path": f"{split}/{p.stem}", "transform_matrix": pose.tolist()} for p in paths]
    scene = {"camera_angle_x": 0.7, "frames": frames}
    synthetic.lines(f"tiny/transforms_{split}.json", [json.dumps(scene)])

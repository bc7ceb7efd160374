import json
from pathlib import Path

import synthetic

for number in range(2):
    synthetic.wav(f"corpus/{number}.wav", 1)
settings = json.loads(Path("wavenet_params.json").read_text())
Path("small.json").write_text(json.dumps(dict(settings, dilations=[1, 2, 4], skip_channels=32)))

import json
from pathlib import Path

import synthetic

synthetic.lines("tiny.csv", ["smiles", *("C" * length + "O" for length in range(1, 21))])

settings = json.loads(Path("models/zinc/exp.json").read_text())
settings.update(
    data_file="tiny.csv",
    char_file="models/zinc/zinc.json",
    MAX_LEN=40,
    hidden_dim=8,
    recurrent_dim=8,
    # The model takes only full batches: four to train on and one to validate.
    batch_size=4,
    val_split=0.2,
    epochs=1,
    verbose_print=1,
)
Path("exp.json").write_text(json.dumps(settings))

import pandas as pd
import synthetic
from deeptables.models import deepnets, deeptable

ROWS = 200

table = pd.DataFrame(
    {
        "animal": synthetic.random.choice(["cat", "dog", "bird"], ROWS).tolist(),
        "place": synthetic.random.choice(["house", "river", "tree"], ROWS).tolist(),
        "size": synthetic.random.rand(ROWS),
        "speed": synthetic.random.rand(ROWS),
    }
)
labels = pd.Series(synthetic.random.randint(0, 2, ROWS), name="label")

model = deeptable.DeepTable(config=deeptable.ModelConfig(nets=deepnets.DeepFM))
model.fit(table, labels, batch_size=16, epochs=1)

import synthetic
from DeepFM import DeepFM

ROWS = 32
features = synthetic.random.randint(0, 12, (ROWS, 3)).tolist()
values = [[1.0] * 3 for _ in range(ROWS)]
labels = [row % 2 for row in range(ROWS)]

model = DeepFM(feature_size=12, field_size=3, epoch=1, batch_size=8, verbose=True)
model.fit(features, values, labels)

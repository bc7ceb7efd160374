import numpy as np
import synthetic
from ampligraph.latent_features import ScoringBasedEmbeddingModel

triples = np.array([synthetic.sentence(3).split() for _ in range(64)])
model = ScoringBasedEmbeddingModel(eta=2, k=8, scoring_type="ComplEx")
model.compile(optimizer="adam", loss="nll")
model.fit(triples, batch_size=16, epochs=2)

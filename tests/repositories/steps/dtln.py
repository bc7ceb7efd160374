"""run_training.py takes no options: its users set the model's attributes."""

import synthetic
from DTLN_model import DTLN_model

for kind in ("noisy", "clean"):
    for number in range(4):
        synthetic.wav(f"{kind}/{number}.wav", 1)

trainer = DTLN_model()
trainer.batchsize, trainer.len_samples, trainer.max_epochs = 2, 1, 1
trainer.build_DTLN_model()
trainer.compile_model()
trainer.train_model("trial", "noisy", "clean", "noisy", "clean")

import synthetic
from ISR.models import RRDN
from ISR.train import Trainer

synthetic.images("tiny/low", 2, 16, 16)
synthetic.images("tiny/high", 2, 32, 32)

trainer = Trainer(
    generator=RRDN(arch_params={"C": 1, "D": 1, "G": 8, "G0": 8, "T": 1, "x": 2}, patch_size=8),
    # Both are optional, and the feature extractor downloads its weights.
    discriminator=None,
    feature_extractor=None,
    lr_train_dir="tiny/low",
    hr_train_dir="tiny/high",
    lr_valid_dir="tiny/low",
    hr_valid_dir="tiny/high",
    log_dirs={"logs": "tiny/logs", "weights": "tiny/weights"},
    n_validation=2,
)
trainer.train(epochs=1, steps_per_epoch=2, batch_size=2, monitored_metrics={"val_loss": "min"})

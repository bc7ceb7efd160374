import json

import synthetic

synthetic.lines("tiny/text.txt", [synthetic.sentence() for _ in range(32)])
synthetic.lines("tiny/vocab.txt", ["<blank>", "<s>", "</s>", *synthetic.WORDS])
data = {
    "train_features_file": "tiny/text.txt",
    "train_labels_file": "tiny/text.txt",
    "source_vocabulary": "tiny/vocab.txt",
    "target_vocabulary": "tiny/vocab.txt",
}
train = {"batch_size": 64, "effective_batch_size": None, "max_step": 4, "save_summary_steps": 1}
config = {"model_dir": "tiny/model", "data": data, "train": train}
synthetic.lines("tiny/config.yml", [json.dumps(config)])

from argparse import Namespace

import copy_task

# The script's flags leave numbers as strings, and its default sizes are too slow here.
copy_task.train(
    Namespace(
        model="NTM",
        restore_training=False,
        rnn_size=16,
        max_seq_length=2,
        memory_size=8,
        memory_vector_dim=4,
        batch_size=4,
        vector_dim=4,
        num_epoches=101,
        learning_rate=1e-4,
        save_dir="save",
        tensorboard_dir="summary",
    )
)

import tensorflow as tf
from models import decoder_adj, encoder_rgcn
from models.gan import GraphGANModel
from optimizers.gan import GraphGANOptimizer
from rdkit import Chem
from utils.sparse_molecular_dataset import SparseMolecularDataset
from utils.trainer import Trainer

BATCH = 4

writer = Chem.SDWriter("data/tiny.sdf")
for length in range(1, 6):
    for group in ("O", "N", "C=O", "C#N"):
        writer.write(Chem.MolFromSmiles("C" * length + group))
writer.close()

data = SparseMolecularDataset()
data.generate("data/tiny.sdf")

# example.py also scores molecules, with tables that come with the real data set.
model = GraphGANModel(
    data.vertexes,
    data.bond_num_types,
    data.atom_num_types,
    embedding_dim=8,
    decoder_units=(16, 16),
    discriminator_units=((16, 8), 16, (16, 8)),
    decoder=decoder_adj,
    discriminator=encoder_rgcn,
    batch_discriminator=False,
)
optimizer = GraphGANOptimizer(model, feature_matching=False)


def updates(step, *_):
    return optimizer.train_step_G if step % 2 else optimizer.train_step_D


def losses(*_):
    return {"loss D": optimizer.loss_D, "loss G": optimizer.loss_G}


def feed(*_):
    edges, nodes = data.next_train_batch(BATCH)[3:5]
    noise = model.sample_z(BATCH)
    return {model.edges_labels: edges, model.nodes_labels: nodes, model.embeddings: noise}


session = tf.Session()
session.run(tf.global_variables_initializer())
Trainer(model, optimizer, session).train(
    batch_dim=BATCH,
    epochs=1,
    steps=4,
    train_fetch_dict=updates,
    train_feed_dict=feed,
    eval_fetch_dict=losses,
    eval_feed_dict=feed,
    test_fetch_dict=losses,
    test_feed_dict=feed,
    save_every=1,
    directory="saved",
    skip_first_eval=True,
)

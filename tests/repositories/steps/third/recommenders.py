import synthetic
import tensorflow as tf
import tensorflow_recommenders as tfrs


class TwoTowers(tfrs.Model):
    def __init__(self):
        super().__init__()
        self.readers = tf.keras.layers.Embedding(20, 8)
        self.books = tf.keras.layers.Embedding(20, 8)
        self.retrieval = tfrs.tasks.Retrieval()

    def compute_loss(self, loans, training=False):
        return self.retrieval(self.readers(loans["reader"]), self.books(loans["book"]))


loans = {name: synthetic.random.randint(0, 20, 64) for name in ("reader", "book")}
model = TwoTowers()
model.compile(optimizer="adam")
model.fit(tf.data.Dataset.from_tensor_slices(loans).batch(16), epochs=2, verbose=2)

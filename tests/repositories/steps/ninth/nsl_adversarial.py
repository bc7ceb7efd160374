import neural_structured_learning as nsl
import synthetic
import tensorflow as tf

base = tf.keras.Sequential(
    [
        tf.keras.Input((4,), name="feature"),
        tf.keras.layers.Dense(8, activation="relu"),
        tf.keras.layers.Dense(3, activation="softmax"),
    ]
)
model = nsl.keras.AdversarialRegularization(base, adv_config=nsl.configs.make_adv_reg_config())
model.compile(optimizer="adam", loss="sparse_categorical_crossentropy")

features = synthetic.random.rand(16, 4).astype("float32")
labels = synthetic.random.randint(0, 3, 16)
model.fit({"feature": features, "label": labels}, batch_size=8, epochs=2, verbose=2)

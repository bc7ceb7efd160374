import synthetic
from alibi_detect.od import OutlierVAE
from tensorflow import keras

detector = OutlierVAE(
    threshold=0.1,
    encoder_net=keras.Sequential([keras.Input((4,)), keras.layers.Dense(8, activation="relu")]),
    decoder_net=keras.Sequential([keras.Input((2,)), keras.layers.Dense(4)]),
    latent_dim=2,
)
detector.fit(synthetic.random.rand(16, 4).astype("float32"), epochs=1, batch_size=8)

import synthetic
import tensorflow as tf

for number in range(4):
    jpeg = tf.image.encode_jpeg(synthetic.pixels(64, 64)).numpy()
    synthetic.new_file(f"data/faces/{number}.jpg").write_bytes(jpeg)

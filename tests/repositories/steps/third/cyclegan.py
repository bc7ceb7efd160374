import synthetic
import tensorflow as tf

with tf.Session() as session:
    for side in "AB":
        for number in range(4):
            jpeg = session.run(tf.image.encode_jpeg(synthetic.pixels(64, 64)))
            synthetic.new_file(f"data/apple2orange/train{side}/{number}.jpg").write_bytes(jpeg)

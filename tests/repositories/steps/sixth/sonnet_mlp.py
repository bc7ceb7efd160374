import sonnet as snt
import synthetic
import tensorflow as tf

x = tf.constant(synthetic.random.rand(8, 3).astype("float32"))
y = tf.reduce_sum(x, axis=1, keepdims=True)

model = snt.nets.MLP([8, 1])
optimizer = snt.optimizers.Adam(0.01)
for step in range(2):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.square(model(x) - y))
    weights = model.trainable_variables
    optimizer.apply(tape.gradient(loss, weights), weights)
    print(f"step {step} loss: {float(loss):.4f}")

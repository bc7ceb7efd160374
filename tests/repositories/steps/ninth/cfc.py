import train_xor

# The script itself trains in silence for 200 epochs, on data that it makes up.
small = {"epochs": 1, "size": 8, "backbone_units": 8, "batch_size": 1024}
train_xor.eval({**train_xor.BEST_DEFAULT, **small}, 0)

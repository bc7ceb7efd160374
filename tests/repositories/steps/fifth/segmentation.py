import segmentation_models as sm
import synthetic

model = sm.Unet("resnet18", input_shape=(64, 64, 3), encoder_weights=None)
model.compile("Adam", loss=sm.losses.bce_jaccard_loss, metrics=[sm.metrics.iou_score])

images = synthetic.random.rand(4, 64, 64, 3).astype("float32")
model.fit(images, images[..., :1].round(), batch_size=2)

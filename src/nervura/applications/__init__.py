"""Applications of the models: speech, image segmentation, a robot arm and cortical maps."""

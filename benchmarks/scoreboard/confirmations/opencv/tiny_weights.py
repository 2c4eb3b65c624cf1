import numpy as np
from cv2 import ml


def predictions(weight):
    tree = ml.DTrees.create()
    tree.setCVFolds(0)
    tree.setMaxDepth(1)
    tree.setMinSampleCount(1)
    x, y = np.array([[0], [1]], np.float32), np.array([1, 0], np.int32)
    kinds = np.array([ml.VAR_CATEGORICAL, ml.VAR_CATEGORICAL], np.uint8)
    weights = np.full(2, weight, np.float32)
    tree.train(ml.TrainData.create(x, ml.ROW_SAMPLE, y, sampleWeights=weights, varType=kinds))
    return set(tree.predict(x)[1].ravel())


assert len(predictions(4)) == 2
assert len(predictions(4e-9)) == 1  # Right: 2.

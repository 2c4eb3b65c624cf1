import numpy as np
from cv2 import FILE_STORAGE_MEMORY, FILE_STORAGE_WRITE, FileStorage, ml


def root_variable(offset):
    tree = ml.DTrees.create()
    tree.setCVFolds(0)
    tree.setMaxDepth(1)
    tree.setMinSampleCount(1)
    x = np.array([range(8), [6, 7, 0, 5, 4, 3, 2, 1]], np.float32).T.copy()
    y = np.array([1.5, 1.5, 1, 1.5, 1.5, 0.5, 0.5, 0.5], np.float32) + offset
    tree.train(ml.TrainData.create(x, ml.ROW_SAMPLE, y))
    saved = FileStorage(".json", FILE_STORAGE_WRITE | FILE_STORAGE_MEMORY)
    tree.write(saved)
    return int('"var": 1' in saved.releaseAndGetString())


# Variable 1 improves the variance by 49/256, and variable 0 by only 243/1280.
assert root_variable(0) == 1
assert root_variable(250) == 0  # Right: 1.

"""OpenCV's Selective Search in fast mode, for check-selective-search.mjs.

Usage: check-selective-search.py THREADS
For each image path on standard input, it prints one line: {"ms", "boxes"}, with x1, y1, x2, y2 of each box in turn.
"""

import json
import sys
import time

import cv2

cv2.setNumThreads(int(sys.argv[1]))
print(json.dumps({"version": cv2.__version__}), flush=True)
for line in sys.stdin:
    start = time.perf_counter()
    search = cv2.ximgproc.segmentation.createSelectiveSearchSegmentation()
    search.setBaseImage(cv2.imread(json.loads(line)))
    search.switchToSelectiveSearchFast()
    boxes = search.process()
    ms = 1000 * (time.perf_counter() - start)
    boxes[:, 2:] += boxes[:, :2]
    print(json.dumps({"ms": ms, "boxes": boxes.ravel().tolist()}), flush=True)

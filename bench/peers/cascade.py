"""What OpenCV finds with one of its cascades, and its time for an image, as JSON. For bench/cascade.mjs.

Usage: python bench/peers/cascade.py CASCADE THREADS IMAGE…
"""

import json
import os
import sys
import time

import cv2

name, threads, *files = sys.argv[1:]
path = os.path.join(cv2.data.haarcascades, name)
cv2.setNumThreads(int(threads))
cascade = cv2.CascadeClassifier(path)
images = [cv2.imread(file) for file in files]
cascade.detectMultiScale(images[0])
start = time.perf_counter()
found = [cascade.detectMultiScale(image) for image in images]
milliseconds = 1000 * (time.perf_counter() - start) / len(files)
boxes = [[dict(x1=x, y1=y, x2=x + w, y2=y + h) for x, y, w, h in (box.tolist() for box in own)] for own in found]
print(json.dumps({"path": path, "version": cv2.__version__, "boxes": boxes, "milliseconds": milliseconds}))

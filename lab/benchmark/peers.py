"""What people write instead of edgeface. Needs OpenCV and numpy only, and dlib for its peer.

    peers.py usual|dlib enroll GALLERY FACES.npz
    peers.py usual|dlib watch CLIP FACES.npz
    peers.py usual train GALLERY FACES.npz

Both look at every full frame and embed every face, on one thread, with their stock thresholds.
`train` is `enroll` with as many threads as OpenCV likes, for comparing elapsed time.
"""

import json
import os
import sys
import time
from collections import defaultdict
from pathlib import Path

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")

import cv2
import numpy as np


class Usual:
    """YuNet and SFace, as in OpenCV's tutorial."""

    max_distance = (2 - 2 * 0.363) ** 0.5  # between unit vectors; the stock cosine is 0.363

    def __init__(self):
        weights = Path(os.environ["EDGEFACE_WEIGHTS"])
        yunet = weights / "face_detection_yunet_2023mar.onnx"
        sface = weights / "face_recognition_sface_2021dec_int8bq.onnx"
        self.detector = cv2.FaceDetectorYN.create(str(yunet), "", (320, 320))
        self.recognizer = cv2.FaceRecognizerSF.create(str(sface), "")

    def detect(self, image):
        size = image.shape[1], image.shape[0]
        if self.detector.getInputSize() != size:
            self.detector.setInputSize(size)
        faces = self.detector.detect(image)[1]
        return [] if faces is None else faces

    def embed(self, image, face):
        vector = self.recognizer.feature(self.recognizer.alignCrop(image, face)).ravel()
        return vector / np.linalg.norm(vector)


class Dlib:
    max_distance = 0.6

    def __init__(self):
        import face_recognition

        self.library = face_recognition

    def detect(self, image):
        return self.library.face_locations(cv2.cvtColor(image, cv2.COLOR_BGR2RGB))

    def embed(self, image, face):
        return self.library.face_encodings(cv2.cvtColor(image, cv2.COLOR_BGR2RGB), [face])[0]


def enroll(peer, gallery, faces_file):
    names, vectors = [], []
    for path in sorted(Path(gallery).glob("*/**/*")):
        name = path.relative_to(gallery).parts[0]
        image = cv2.imread(str(path)) if path.is_file() and name.lower() != "strangers" else None
        if image is not None:
            scale = min(1, 640 / max(image.shape))
            image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            for face in peer.detect(image)[:1]:
                names.append(name)
                vectors.append(peer.embed(image, face))
    if not names:
        sys.exit(f"The peers found no face in {gallery}. They need JPEG or PNG photos.")
    np.savez(faces_file, names=names, vectors=vectors)


def watch(peer, clip, faces_file):
    names, vectors = np.load(faces_file).values()
    stages = defaultdict(lambda: [0.0, 0], {"start-up": [time.process_time(), 0]})

    def timed(stage, function, *arguments):
        started_s = time.process_time()
        result = function(*arguments)
        stages[stage][0] += time.process_time() - started_s
        stages[stage][1] += 1
        return result

    capture = cv2.VideoCapture(clip, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    while (image := timed("decode", capture.read)[1]) is not None:
        for face in timed("detect", peer.detect, image):
            distances = np.linalg.norm(vectors - timed("embed", peer.embed, image, face), axis=1)
            if distances.min() <= peer.max_distance:
                time_s = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                event = {"name": names[distances.argmin()], "source_time_s": time_s}
                print(json.dumps({"event_type": "recognized"} | event))
    print(json.dumps({"stages": stages}))


if __name__ == "__main__":
    name, action, *paths = sys.argv[1:]
    if action != "train":
        cv2.setNumThreads(1)
    (watch if action == "watch" else enroll)({"usual": Usual, "dlib": Dlib}[name](), *paths)

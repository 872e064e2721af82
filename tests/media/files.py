"""Real faces, saved in the forms that people bring."""

import subprocess

import cv2
import numpy as np
import PIL.Image
import pillow_heif

from lab import needs
from lab.rig import scenes

pillow_heif.register_heif_opener()  # teaches Pillow to write HEIC


def photo(person=0, number=0):
    """One face, in a picture that is taller than it is wide."""
    return PIL.Image.fromarray(scenes.portrait(person, number)[..., ::-1])


def group(*people, number=0):
    return PIL.Image.fromarray(np.hstack([photo(person, number) for person in people]))


def ffmpeg(*arguments, stdin=b""):
    command = [needs.program("ffmpeg"), "-v", "error", "-y", *map(str, arguments)]
    subprocess.run(command, input=stdin, check=True)


def write_video(path, pictures, *options, fps=5):
    """The suffix chooses the container. With no options, the codec is H.264."""
    frames = [cv2.resize(np.asarray(picture), (192, 240)) for picture in pictures]
    source = ("-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "192x240", "-r", fps, "-i", "-")
    codec = options or ("-c:v", "libx264", "-pix_fmt", "yuv420p")
    ffmpeg(*source, *codec, f"file:{path}", stdin=b"".join(map(bytes, frames)))
    return path

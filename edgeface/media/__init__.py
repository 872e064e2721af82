"""Files and packets to frames: photos, videos, decoders and planes."""

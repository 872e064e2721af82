"""What idle decoding is measured against.

decoding.py all|keys CLIP     merely decode every frame, or every key frame, on one thread
decoding.py all URL FRAMES    the same, for this many frames of an RTSP stream
decoding.py awake run ...     edgeface, made to decode every frame
"""

import sys
from itertools import islice

if __name__ == "__main__":
    if (which := sys.argv.pop(1)) == "awake":
        from edgeface import cli
        from edgeface.sources.idle_decoder import IdleDecoder

        IdleDecoder.is_idle = False
        cli.main()
    else:
        import av

        with av.open(sys.argv[1], options={"rtsp_transport": "tcp"}) as clip:
            stream = clip.streams.video[0]
            stream.codec_context.thread_count = 1
            stream.codec_context.skip_frame = "NONKEY" if which == "keys" else "DEFAULT"
            for _ in islice(clip.decode(stream), int(sys.argv[2]) if sys.argv[2:] else None):
                pass

"""What idle decoding is measured against.

decoding.py all|keys CLIP     merely decode every frame, or every key frame, on one thread
decoding.py awake run ...     edgeface, made to decode every frame
"""

import sys

if __name__ == "__main__":
    if (which := sys.argv.pop(1)) == "awake":
        from edgeface import cli
        from edgeface.sources import meter

        meter.MAX_KEY_INTERVAL_S = -1
        cli.main()
    else:
        import av

        with av.open(sys.argv[1]) as clip:
            stream = clip.streams.video[0]
            stream.codec_context.thread_count = 1
            stream.codec_context.skip_frame = "NONKEY" if which == "keys" else "DEFAULT"
            for _ in clip.decode(stream):
                pass

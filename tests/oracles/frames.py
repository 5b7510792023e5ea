"""Compares `radiant frames` with OpenCV or ffmpeg, byte for byte.

python tests/oracles/frames.py RADIANT cpu|gpu opencv|ffmpeg
"""

import subprocess
import sys

import numpy as np

SIZES = [(1, 1), (1, 40), (2, 3), (131, 67), (672, 376), (2208, 1242)]
random = np.random.default_rng(1)


def through(command, frames):
    done = subprocess.run(command.split(), input=frames.tobytes(), capture_output=True, check=False)
    assert done.returncode == 0, f"{command}: {done.stderr.decode()}"
    return done.stdout


def opencv_cases(frames):
    import cv2

    def each(operation, *args, **options):
        return b"".join(operation(frame, *args, **options).tobytes() for frame in frames)

    _, height, width, _ = frames.shape
    # Halving has a path of its own in OpenCV, and 256 times a side puts weights on ties.
    sizes = [(1280, 720), (-(-width // 2), -(-height // 2)), (min(width * 256, 768), 3 * height), (1, 1)]
    for size in sizes + random.integers(1, 900, (4, 2)).tolist():
        yield "--op resize={}x{}".format(*size), each(cv2.resize, size, interpolation=cv2.INTER_LINEAR_EXACT)
    for side in 3, 5:
        yield f"--op blur={side}", each(cv2.GaussianBlur, (side, side), 0)
    yield "--out-format gray", each(cv2.cvtColor, cv2.COLOR_BGRA2GRAY)


def ffmpeg_cases(frames):
    _, height, width, _ = frames.shape
    ffmpeg = f"ffmpeg -v error -f rawvideo -pix_fmt bgra -s {width}x{height} -i - -f rawvideo"
    crop = f"crop={width - width // 3}:{height - height // 2}:{width // 3}:{height // 4}"
    filters = {
        crop: crop,
        "hflip": "hflip",
        "vflip": "vflip",
        "rotate=90": "transpose=clock",
        "rotate=180": "hflip,vflip",
        "rotate=270": "transpose=cclock",
        "negate": "negate",
    }
    for op, graph in filters.items():
        yield f"--op {op}", through(f"{ffmpeg} -vf {graph} -pix_fmt bgra -", frames)
    for name in "bgra", "rgba", "rgb24":
        yield f"--out-format {name}", through(f"{ffmpeg} -pix_fmt {name} -", frames)


def main(radiant, backend, oracle):
    cases = {"opencv": opencv_cases, "ffmpeg": ffmpeg_cases}[oracle]
    count = 0
    for width, height in SIZES:
        frames = random.integers(0, 256, (2, height, width, 4), dtype=np.uint8)
        for flags, expected in cases(frames):
            command = f"{radiant} frames - - --backend {backend} --size {width}x{height} {flags}"
            assert through(command, frames) == expected, f"{oracle} differs from: {command}"
            count += 1
    print(f"{count} cases equal {oracle} on the {backend}")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Compares `radiant frames` with OpenCV or ffmpeg, byte for byte.

python tests/oracles/frames.py RADIANT cpu|gpu opencv|ffmpeg
"""

import subprocess
import sys

import numpy as np

SIZES = [(1, 1), (1, 40), (2, 3), (131, 67), (672, 376), (2208, 1242)]
# For each plane: its channels, and the columns and rows that share a sample.
FORMATS = {
    "bgra": [(4, 1, 1)],
    "rgba": [(4, 1, 1)],
    "rgb24": [(3, 1, 1)],
    "gray": [(1, 1, 1)],
    "yuv420p": [(1, 1, 1), (1, 2, 2), (1, 2, 2)],
    "nv12": [(1, 1, 1), (2, 2, 2)],
    "yuv422p": [(1, 1, 1), (1, 2, 1), (1, 2, 1)],
    "yuv444p": [(1, 1, 1), (1, 1, 1), (1, 1, 1)],
}
RGB = ["bgra", "rgba", "rgb24"]
random = np.random.default_rng(1)


def through(command, data):
    done = subprocess.run(command.split(), input=data, capture_output=True, check=False)
    assert done.returncode == 0, f"{command}: {done.stderr.decode()}"
    return done.stdout


def shapes(name, width, height):
    return [(-(-height // down), -(-width // across), channels) for channels, across, down in FORMATS[name]]


def joined(planes):
    return b"".join(plane.tobytes() for plane in planes)


def opencv_cases(name, planes):
    import cv2

    def resized(size, interpolation):
        def one(plane, shape):
            # The U and V of NV12 are resized as those of yuv420p are, each by itself.
            parts = cv2.split(plane) if shape[2] == 2 else [plane]
            return np.dstack([cv2.resize(part, shape[1::-1], interpolation=interpolation) for part in parts])

        return joined(map(one, planes, shapes(name, *size)))

    height, width, _ = planes[0].shape
    # Halving has a path of its own in OpenCV, and 256 times a side puts weights on ties.
    half = (-(-width // 2), -(-height // 2))
    sizes = [(1280, 720), half, (min(width * 256, 768), 3 * height), (1, 1)]
    for size in sizes + random.integers(1, 900, (2, 2)).tolist():
        yield "--op resize={}x{}".format(*size), resized(size, cv2.INTER_LINEAR_EXACT)
    # So has any whole scale of the area filter, and a scale near 1 leaves slivers.
    sizes = [
        half,
        (-(-width // 3), half[1]),
        (half[0], height),
        (max(width - 1, 1), max(height - 1, 1)),
        (1, 1),
    ]
    for size in sizes + random.integers(1, (width + 1, height + 1), (3, 2)).tolist():
        yield "--op resize={}x{}:area".format(*size), resized(size, cv2.INTER_AREA)
    for side in 3, 5:
        yield f"--op blur={side}", joined(cv2.GaussianBlur(plane, (side, side), 0) for plane in planes)

    codes = {"bgra": "BGRA", "rgba": "RGBA", "rgb24": "RGB"}
    is_even = width % 2 == height % 2 == 0
    if name in RGB:
        yield (
            "--out-format gray",
            cv2.cvtColor(planes[0], getattr(cv2, f"COLOR_{codes[name]}2GRAY")).tobytes(),
        )
    if name in RGB and is_even:
        code = getattr(cv2, f"COLOR_{codes[name]}2YUV_I420")
        yield "--out-format yuv420p", cv2.cvtColor(planes[0], code).tobytes()
    if name in ("yuv420p", "nv12") and is_even:
        stacked = np.frombuffer(joined(planes), np.uint8).reshape(-1, width)
        for other in RGB:
            code = getattr(cv2, f"COLOR_YUV2{codes[other]}_{'NV12' if name == 'nv12' else 'I420'}")
            yield f"--out-format {other}", cv2.cvtColor(stacked, code).tobytes()


def ffmpeg_cases(name, planes):
    height, width, _ = planes[0].shape
    ffmpeg = f"ffmpeg -v error -f rawvideo -pix_fmt {name} -s {width}x{height} -i - -f rawvideo"
    crop = f"crop={width - width // 3}:{height - height // 2}:{width // 3}:{height // 4}"
    filters = {crop: f"{crop}:exact=1", "hflip": "hflip", "vflip": "vflip", "rotate=180": "hflip,vflip"}
    filters["negate"] = "negate"
    # From an odd column, ffmpeg 5.1's own crop of NV12 starts in the middle of a pair, and swaps U and V.
    if name == "nv12":
        filters[crop] = f"format=yuv420p,{filters[crop]}"
    # ffmpeg turns 4:2:2 only after it has scaled it to another format.
    if name != "yuv422p":
        filters |= {"rotate=90": "transpose=clock", "rotate=270": "transpose=cclock"}
    for op, graph in filters.items():
        yield f"--op {op}", through(f"{ffmpeg} -vf {graph} -pix_fmt {name} -", joined(planes))
    others = {"gray": [*RGB, "yuv420p"], "yuv420p": ["nv12", "gray"], "nv12": ["yuv420p", "gray"]}
    for other in RGB if name in RGB else others.get(name, ["gray"]):
        yield f"--out-format {other}", through(f"{ffmpeg} -pix_fmt {other} -", joined(planes))


def main(radiant, backend, oracle):
    cases = {"opencv": opencv_cases, "ffmpeg": ffmpeg_cases}[oracle]
    count, wrong = 0, []
    for name in FORMATS:
        for width, height in SIZES:
            planes = [random.integers(0, 256, shape, dtype=np.uint8) for shape in shapes(name, width, height)]
            for flags, expected in cases(name, planes):
                flags = f"--backend {backend} --size {width}x{height} --in-format {name} {flags}"
                if through(f"{radiant} frames - - {flags}", 2 * joined(planes)) != 2 * expected:
                    wrong.append(flags)
                count += 1
    assert not wrong, f"{oracle} differs with:\n" + "\n".join(wrong)
    print(f"{count} cases equal {oracle} on the {backend}")


if __name__ == "__main__":
    main(*sys.argv[1:])

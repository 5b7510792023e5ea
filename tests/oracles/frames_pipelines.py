"""Runs `radiant frames` between two ffmpegs: the manual's pipelines, and those that its messages advise.

python tests/oracles/frames_pipelines.py RADIANT
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

MANUAL = (Path(__file__).parents[2] / "docs/frames.md").read_text()
BT709 = "-colorspace bt709 -color_primaries bt709 -color_trc bt709"
BARS = "-f lavfi -i smptehdbars=size=1280x720:rate=30000/1001 -frames:v 4"


def shell(script, status=0):
    command = ["bash", "-o", "pipefail", "-c", script]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    assert done.returncode == status, f"{script}: {done.returncode}: {done.stderr.decode()}"
    return done


def decoded(path, options):
    return np.frombuffer(shell(f"ffmpeg -i {path} {options} -f rawvideo -").stdout, np.uint8).astype(int)


def probe(path, entries):
    return shell(f"ffprobe -show_entries stream={entries} -of csv=p=0 {path}").stdout.decode().strip()


def shift(graph, name):
    """The mean difference between out.mp4 and what ffmpeg's own filter makes of in.mp4. Removes out.mp4."""
    options = f"-pix_fmt {name}"
    difference = abs(decoded("out.mp4", options) - decoded("in.mp4", f"-vf {graph} {options}")).mean()
    os.remove("out.mp4")
    return difference


def the_manual_keeps_colours():
    # H.264 alone moves the mean by about 0.1, and the wrong matrix by about 5.
    lossy = 0.5
    plain, labelled = re.findall(r"^    ffmpeg -i in\.mp4 .*\n(?:      .*\n)*", MANUAL, re.MULTILINE)
    shell(f"ffmpeg -y {BARS} {BT709} -qp 0 in.mp4")
    shell(plain)
    described = "width,height,pix_fmt,r_frame_rate,nb_frames,sample_aspect_ratio"
    assert probe("out.mp4", described) == probe("in.mp4", described)
    assert shift("hflip", "yuv420p") < lossy
    shell(plain.replace("out.mp4", "-qp 0 out.mp4"))
    assert shift("hflip", "yuv420p") == 0
    shell(labelled)
    assert probe("out.mp4", "color_space") == "bt709"
    assert shift("hflip", "rgb24") < lossy

    for_rgb = re.search(r"`(-vf scale=out_color_matrix[^`]*)`", MANUAL)[1]
    shell(
        "mv in.mp4 yuv.mp4 && ffmpeg -f lavfi -i color=0x20c040:s=1280x720,format=rgb24 -frames:v 2 -c:v png in.mp4"
    )
    shell(labelled.replace("-f yuv4mpegpipe", f"{for_rgb} -f yuv4mpegpipe"))
    assert shift("hflip", "rgb24") < 2
    os.replace("yuv.mp4", "in.mp4")

    # The same measure sees what a trip through BGRA does.
    raw = "-f rawvideo -pix_fmt bgra"
    shell(
        f"ffmpeg -i in.mp4 {raw} - | radiant frames - - --size 1280x720 --op hflip |"
        f"ffmpeg {raw} -s 1280x720 -i - -pix_fmt yuv420p out.mp4"
    )
    assert shift("hflip", "yuv420p") > 4 * lossy

    shell(f"ffmpeg -y {BARS} -pix_fmt yuvj420p -qp 0 in.mp4")
    shell(plain)
    assert probe("out.mp4", "color_range") == "pc"
    assert shift("hflip", "rgb24") < lossy


def streams_equal_ffmpegs():
    """Headers and all, where the siting of chroma stays as it is."""
    source = "-f lavfi -i testsrc2=size=96x64:rate=24000/1001 -frames:v 3"
    for options, op, graph in [
        ("-pix_fmt yuv420p -chroma_sample_location left", "vflip", "vflip"),
        ("-pix_fmt yuv420p -chroma_sample_location topleft", "negate", "negate"),
        ("-pix_fmt yuvj420p -vf setsar=16/15", "rotate=90", "transpose=clock"),
        ("-pix_fmt yuv422p -vf setfield=tff", "hflip", "hflip"),
        ("-pix_fmt yuv444p", "crop=31:17:5:3", "crop=31:17:5:3"),
        ("-pix_fmt gray", "rotate=270", "transpose=cclock"),
    ]:
        shell(f"ffmpeg -y {source} {options} in.y4m")
        expected = shell(f"ffmpeg -i in.y4m -vf {graph} -f yuv4mpegpipe -").stdout
        found = shell(f"radiant frames in.y4m - --op {op}").stdout
        assert found == expected, f"{options}: {found[:80]} is not {expected[:80]}"
    shell("radiant frames in.y4m out.y4m --op resize=30x40:area && ffmpeg -i in.y4m -s 30x40 scaled.y4m")
    assert probe("out.y4m", "sample_aspect_ratio") == probe("scaled.y4m", "sample_aspect_ratio") == "2:1"


def other_matrices_are_near_ffmpegs():
    """No program defines these to the byte. ffmpeg's most careful scaler is within one."""
    np.random.default_rng(1).integers(0, 256, 64 * 64 * 3, dtype=np.uint8).tofile("in.rgb")
    scale = "scale=flags=accurate_rnd+full_chroma_int"
    raw = "-f rawvideo -s 64x64 -pix_fmt"
    for matrix, levels in ("bt709", "limited"), ("bt709", "full"), ("bt601", "full"):
        graph = f"{scale}:out_color_matrix={matrix}:out_range={levels}"
        shell(f"ffmpeg -y {raw} rgb24 -i in.rgb -vf {graph} -pix_fmt yuv444p in.yuv")
        graph = f"{scale}:in_color_matrix={matrix}:in_range={levels}"
        shell(f"ffmpeg -y {raw} yuv444p -i in.yuv -vf {graph} -pix_fmt rgb24 back.rgb")
        cases = [(f"in.yuv - --in-format yuv444p --range {levels} --out-format rgb24", "back.rgb")]
        cases += [("in.rgb - --in-format rgb24 --out-format yuv444p", "in.yuv")] * (levels == "limited")
        for flags, expected in cases:
            found = shell(f"radiant frames {flags} --size 64x64 --matrix {matrix}").stdout
            worst = abs(np.frombuffer(found, np.uint8).astype(int) - np.fromfile(expected, np.uint8)).max()
            assert worst <= 1, f"{flags} {matrix}: {worst}"


def advice(command):
    said = shell(command, status=2).stderr.decode()
    return re.search(r": ((?:ffmpeg -[if]|radiant frames) .*)", said)[1]


def advice_works():
    source = "-f lavfi -i testsrc2=size=96x64"
    # Under a name that says nothing, and that a shell or ffmpeg could take for something else.
    name = "a:b it's $(touch c)"
    os.environ["NAME"] = name
    videos = "mp4 mov mkv webm avi flv ogv ts mpg vob h264 hevc nut ivf wmv mxf gif"
    sources = [f"-frames:v 3 made.{kind}" for kind in videos.split()]
    sources += [f"-frames:v 1 made.{kind}" for kind in ("png", "jpg", "webp", "bmp")]
    deep = "yuv420p10 yuv422p12 yuv444p16 gray10 gray16 yuv411p yuva444p"
    sources += [f"-frames:v 3 -pix_fmt {kind} -strict -1 made.y4m" for kind in deep.split()]
    sources += ["-frames:v 3 -pix_fmt yuv420p10 made.mp4"]
    for options in sources:
        shell(f"ffmpeg -y {source} {options}")
        os.rename(options.split()[-1], name)
        shell(advice('radiant frames "$NAME" out.y4m --op hflip'))
        found = probe("out.y4m", "pix_fmt")
        expected = decoded('"./$NAME"', f"-vf format={found},hflip")
        assert expected.size > 0 and np.array_equal(decoded("out.y4m", ""), expected), options
    assert not os.path.exists("c")

    # An encoder after it, with each kind of input.
    shell(f"ffmpeg -y {BARS} -qp 0 in.mp4 && ffmpeg -y -i in.mp4 in.y4m -pix_fmt nv12 -f rawvideo in.nv12")
    for arguments in "in.mp4", "in.y4m", "in.nv12 --in-format nv12 --size 1280x720 --rate 30000/1001":
        shell(advice(f"radiant frames {arguments} out.mp4 --op vflip"))
        assert probe("out.mp4", "r_frame_rate") == "30000/1001"
        assert shift("vflip", "yuv420p") < 0.5, arguments

    shell(advice("radiant frames in.y4m out.mp4 --matrix bt709"))
    assert probe("out.mp4", "color_space") == "bt709"

    shell("ffmpeg -i in.y4m -f rawvideo -pix_fmt nv21 in.nv21")
    line = advice("radiant frames in.nv21 out.y4m --in-format nv21")
    for word, value in {"FORMAT": "nv21", "WxH": "1280x720", " IN": " in.nv21", "OUT": "out.y4m"}.items():
        line = line.replace(word, value)
    shell(line)
    assert np.array_equal(decoded("out.y4m", ""), decoded("in.y4m", ""))

    shell(f"ffmpeg -y {source} -frames:v 3 -vf setfield=tff in.y4m")
    assert b"-vf yadif" in shell("radiant frames in.y4m out.y4m --op blur=3").stderr
    done = shell(
        "ffmpeg -v error -i in.y4m -vf yadif -f yuv4mpegpipe - | radiant frames - out.y4m --op blur=3"
    )
    assert b"warning" not in done.stderr


def main(radiant):
    os.environ["PATH"] = f"{Path(radiant).resolve().parent}:{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for check in (
            the_manual_keeps_colours,
            streams_equal_ffmpegs,
            other_matrices_are_near_ffmpegs,
            advice_works,
        ):
            check()
            print(f"{check.__name__}: passed")


if __name__ == "__main__":
    main(*sys.argv[1:])

import pickle
import struct
import subprocess
import zlib

import cv2
import numpy as np
import pytest
from messages import compressed, image
from PIL import Image

from focusgraph_ros.sources.images import PictureError, decode, read_picture

RANDOM = np.random.default_rng(0)
PICTURE = RANDOM.integers(0, 256, (6, 8, 3), np.uint8)
ORANGE = np.array([30, 120, 220])
ORANGE_YUV = cv2.cvtColor(np.full((2, 2, 3), ORANGE, np.uint8), cv2.COLOR_BGR2YUV_I420).ravel()[3:]
PATTERNS = ("rggb", "bggr", "gbrg", "grbg")
CHANNELS = {"rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4, "mono": 1} | {f"bayer_{name}": 1 for name in PATTERNS}

SYSTEM_PYTHON = "/usr/bin/python3"
CV_BRIDGE = """
import pickle, sys
from cv_bridge import CvBridge
from sensor_msgs.msg import Image
pictures = [CvBridge().imgmsg_to_cv2(Image(**fields), "bgr8") for fields in pickle.load(sys.stdin.buffer)]
pickle.dump([picture.tolist() for picture in pictures], sys.stdout.buffer)
"""


def has_cv_bridge():
    check = [SYSTEM_PYTHON, "-c", "import cv_bridge.boost.cv_bridge_boost, sensor_msgs.msg"]
    try:
        return subprocess.run(check, capture_output=True).returncode == 0
    except OSError:
        return False


def mosaic(pattern):
    return np.tile(np.array([ORANGE["bgr".index(colour)] for colour in pattern]).reshape(2, 2), (3, 4))


def test_raw_images_match_cv_bridge():
    if not has_cv_bridge():
        pytest.skip("needs the system's cv_bridge: apt install python3-cv-bridge")
    layouts = [(f"{name}{bits}", count, bits) for name, count in CHANNELS.items() for bits in (8, 16)]
    messages = [
        image(1, RANDOM.integers(0, 2**bits, (6, 8, count), f"u{bits // 8}"), encoding, big_endian=big)
        for encoding, count, bits in [*layouts, ("yuv422", 2, 8)]
        for big in (False, True)
    ]
    names = ("height", "width", "encoding", "is_bigendian", "step")
    fields = [{name: getattr(m, name) for name in names} | {"data": m.data.tobytes()} for m in messages]
    output = subprocess.check_output([SYSTEM_PYTHON, "-c", CV_BRIDGE], input=pickle.dumps(fields))
    for message, expected in zip(messages, pickle.loads(output), strict=True):
        assert np.abs(decode(message) - np.array(expected)).max() <= 1, message.encoding


@pytest.mark.parametrize("padding", [0, 3])
@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [
        ("bgr8", PICTURE),
        ("8UC3", PICTURE),
        ("RGB8", PICTURE[:, :, ::-1]),
        ("bgra8", np.dstack([PICTURE, PICTURE[:, :, 0]])),
        ("rgb16", PICTURE[:, :, ::-1].astype(np.uint16) * 257 ^ 1),
    ],
)
def test_byte_order_and_padding_leave_the_picture_alone(encoding, pixels, big_endian, padding):
    picture = decode(image(1, pixels, encoding, padding=padding, big_endian=big_endian))
    assert picture.dtype == np.uint8 and picture.flags.c_contiguous and picture.flags.writeable
    np.testing.assert_array_equal(picture, PICTURE)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_each_bayer_pattern_gives_the_scene_s_colour(pattern):
    cells = mosaic(pattern).astype(np.uint8)
    assert (decode(image(1, cells, f"bayer_{pattern}8", padding=2)) == ORANGE).all()
    assert (decode(compressed(1, cells, f"bayer_{pattern}8; png compressed ")) == ORANGE).all()


@pytest.mark.parametrize("padding", [0, 2])
@pytest.mark.parametrize("encoding", ["uyvy", "yuv422", "yuyv", "yuv422_yuy2", "nv12", "nv21", "nv24"])
def test_each_yuv_layout_gives_the_scene_s_colour(encoding, padding):
    y, u, v = ORANGE_YUV
    rows = {
        "uyvy": [[u, y, v, y] * 4] * 6,
        "yuv422": [[u, y, v, y] * 4] * 6,
        "yuyv": [[y, u, y, v] * 4] * 6,
        "yuv422_yuy2": [[y, u, y, v] * 4] * 6,
        "nv12": [[y] * 8] * 6 + [[u, v] * 4] * 3,
        "nv21": [[y] * 8] * 6 + [[v, u] * 4] * 3,
        "nv24": [[y] * 8] * 6 + [[u, v] * 8 + [0] * padding] * 6,
    }[encoding]
    message = image(1, PICTURE, encoding)
    message.step = len(rows[0]) + padding
    message.data = np.concatenate([row + [0] * padding for row in rows]).astype(np.uint8)
    assert decode(message).shape == (6, 8, 3)
    assert np.abs(decode(message) - ORANGE).max() <= 2


@pytest.mark.parametrize("step", [0, 8])
def test_a_step_that_is_unset_or_in_pixels_is_read_from_the_length(step):
    message = image(1, PICTURE)
    message.step = step
    np.testing.assert_array_equal(decode(message), PICTURE)


@pytest.mark.parametrize(
    "described", ["", "jpg", "PNG", "rgb8; jpeg compressed bgr8", "bayer_rggb8; png", "🎥"]
)
def test_the_bytes_decide_the_codec_whatever_the_format_says(described):
    np.testing.assert_array_equal(decode(compressed(1, PICTURE, described)), PICTURE)


def changed(message, **fields):
    vars(message).update(fields)
    return message


def png_claiming(side):
    png = bytearray(cv2.imencode(".png", PICTURE)[1].tobytes())
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    return np.frombuffer(png, np.uint8)


JPEG = cv2.imencode(".jpg", RANDOM.integers(0, 256, (64, 64, 3), np.uint8))[1]
DEPTH = np.full((6, 8), 1500, np.uint16)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (image(1, DEPTH, "16UC1"), "depth"),
        (image(1, DEPTH.astype(np.float32), "32FC1"), "depth"),
        (compressed(1, DEPTH, "16UC1; compressedDepth png", prefix=bytes(12)), "depth"),
        (compressed(1, DEPTH, "png"), "depth"),
        (image(1, PICTURE, "hsv8"), "encoding"),
        (changed(image(), height=7), "length"),
        (changed(image(), width=0), "empty"),
        (changed(image(), width=10**5, height=10**5), "huge"),
        (image(1, np.zeros((6, 7, 2), np.uint8), "yuyv"), "size"),
        (changed(compressed(1, PICTURE), data=png_claiming(9000)), "huge"),
        (changed(compressed(1, PICTURE), data=png_claiming(60000)), "huge"),
        (changed(compressed(1, PICTURE), data=JPEG[: len(JPEG) // 2]), "corrupt"),
        (changed(compressed(1, PICTURE), data=JPEG[:0]), "format"),
    ],
)
def test_a_bad_image_is_refused_with_its_cause(message, cause):
    with pytest.raises(PictureError) as refusal:
        decode(message)
    assert pickle.loads(pickle.dumps(refusal.value)).cause == cause


@pytest.mark.ros
def test_rclpy_s_messages_decode_too():
    from sensor_msgs.msg import CompressedImage
    from sensor_msgs.msg import Image as RawImage

    raw = RawImage(height=6, width=8, encoding="bgr8", step=24, data=PICTURE.tobytes())
    packed = CompressedImage(format="png", data=cv2.imencode(".png", PICTURE)[1].tobytes())
    np.testing.assert_array_equal([decode(raw), decode(packed)], [PICTURE, PICTURE])


def test_a_photo_is_turned_upright_by_its_exif_tag(tmp_path):
    lying = np.zeros((32, 64, 3), np.uint8)
    lying[:, :32] = 255
    exif = Image.Exif()
    exif[0x0112] = 6  # its left edge is the top
    Image.fromarray(lying).save(tmp_path / "café 1.JPG", exif=exif)
    picture = read_picture(tmp_path / "café 1.JPG")
    assert picture.shape == (64, 32, 3)
    assert picture[:28].min() > 240 and picture[36:].max() < 15

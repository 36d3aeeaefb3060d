"""The messages of a robot with two cameras."""

import numpy as np
from fakes import paint
from messages import OPTICAL, START_S, image, info, tf
from scipy.spatial.transform import Rotation

CAMERAS = {"camera.image_topic": "front/image, rear/image", "camera.depth_topic": "front/depth"}


def mount(frame, yaw, y=0.0, roll=0.0, base="base_link"):
    rotation = Rotation.from_euler("ZX", [yaw, roll]) * Rotation.from_quat(OPTICAL)
    return tf(0, base, frame, y=y, z=0.5, rotation=tuple(rotation.as_quat()))


def front_and_rear(start_s=START_S):
    """Records of 6 s at 1 m/s along x. Red is ahead from 1 m to 2.5 m, and blue behind from 3.5 m to 5 m.

    The rear camera's pictures are 0.1 s newer than the front one's, but often arrive first.
    """
    mounts = mount("front_optical", 0)
    mounts.transforms += mount("rear_optical", np.pi).transforms
    records = [("/tf_static", start_s, mounts)]
    for step in range(13):
        time_s = start_s + step / 2
        records.append(("/tf", time_s, tf(time_s, "map", "base_link", step / 2)))
        if step == 12:
            break
        front, rear = paint("red" if 2 <= step < 6 else "grey"), paint("blue" if 7 <= step < 10 else "grey")
        records += [
            ("/front/camera_info", time_s, info(time_s, 64, 48, 50.0, "front_optical")),
            (
                "/front/depth",
                time_s,
                image(time_s, np.full((48, 64), 2000, np.uint16), "16UC1", "front_optical"),
            ),
            ("/front/image", time_s + 0.2 + step % 2 / 5, image(time_s, front, frame="front_optical")),
            ("/rear/image", time_s + 0.3, image(time_s + 0.1, rear, frame="rear_optical")),
        ]
    return sorted(records, key=lambda record: record[1])

import pytest
from messages import amcl_pose, image, ns, odometry, tf

from focusgraph_ros.settings.camera import CameraSettings
from focusgraph_ros.sources.ros.stream import CameraStream


@pytest.fixture
def stream():
    """After 5 s at 1 m/s along x in odom, which is 10 m from the map's origin. No picture has come."""
    stream = CameraStream(CameraSettings())
    for step in range(1, 51):
        send(stream, step / 10, "map", "odom", x=10.0)
        send(stream, step / 10, "odom", "base_link", x=step / 10)
    assert not stream.take_jumps()
    return stream


def send(stream, *link, **pose):
    stream.add_tf(tf(*link, **pose), static=False)


def jumps_of(stream):
    return {jump.frame: round(jump.distance_m, 1) for jump in stream.take_jumps()}


@pytest.mark.parametrize(
    ("link", "pose", "jumps"),
    [
        ((5.1, "map", "odom"), {"x": 10.2}, {}),
        ((5.1, "map", "odom"), {"x": 10.6}, {"map": 0.6}),
        ((5.1, "map", "odom"), {"x": 12.0}, {"map": 2.0}),
        ((25.0, "map", "odom"), {"x": 12.0}, {"map": 2.0}),
        ((5.1, "map", "odom"), {"x": 10.0, "yaw": 0.4}, {"map": 2.3}),
        ((5.1, "map", "odom"), {"x": 20.0, "yaw": 3.1416}, {"map": 9.4}),
        ((1.0, "map", "odom"), {"x": 0.0}, {}),
        ((5.1, "odom", "base_link"), {"x": 0.0}, {"odom": 5.0, "map": 5.0}),
        ((5.1, "odom", "base_link"), {"x": 5.1, "yaw": 2.0}, {"odom": 6.0, "map": 6.0}),
        ((25.0, "odom", "base_link"), {"x": 0.0}, {"odom": 5.0, "map": 5.0}),
        ((25.0, "odom", "base_link"), {"x": 20.0, "yaw": 2.0}, {}),
    ],
)
def test_a_jump_shows_in_tf_with_no_camera(stream, link, pose, jumps):
    send(stream, *link, **pose)
    assert jumps_of(stream) == jumps
    assert not stream.take_jumps()


def test_a_static_correction_that_is_sent_anew_jumps(stream):
    for x in (10.0, 13.0):
        stream.add_tf(tf(0, "map", "odom", x=x), static=True)
    assert jumps_of(stream) == {"map": 3.0}


def test_what_does_not_place_the_base_may_jump(stream):
    for time_s, x in ((5.1, 5.0), (5.2, 5.0), (5.3, 50.0)):
        send(stream, time_s, "base_link", "wheel", yaw=x)
        send(stream, time_s, "map", "person", x=x)
        send(stream, time_s, "map", "other/odom", x=x)
        stream.add_odometry(odometry(time_s, x=x))
    assert not stream.take_jumps()


def test_a_fast_vehicle_does_not_jump_until_its_odometry_resets():
    stream = CameraStream(CameraSettings())
    for step in range(1, 21):
        stream.add_odometry(odometry(step / 10, x=2.0 * step))
    assert not stream.take_jumps()
    stream.add_odometry(odometry(2.1))
    assert jumps_of(stream) == {"odom": 40.0}


def test_a_late_picture_from_before_a_jump_makes_that_jump_too_and_is_in_doubt(stream):
    send(stream, 5.1, "map", "odom", x=30.0)
    assert stream.take_jumps()
    for time_s in (5.2, 5.3):
        send(stream, time_s, "map", "odom", x=30.0)
        send(stream, time_s, "odom", "base_link", x=time_s)
    for time_s in (4.9, 5.2, 5.3):
        stream.add_image(image(time_s), ns(time_s))
    told = [(round(frame.pose.frame_from_base.x), frame.pose.error_m) for frame in stream.ready()]
    assert told == [(35, 20), (35, 0.1), (35, 0.1)]


@pytest.mark.parametrize("is_tf_first", [True, False])
@pytest.mark.parametrize(("before", "after", "admitted_m"), [(4.0, 0.04, 3.0), (0.04, 100.0, 0.3)])
def test_only_the_covariance_from_before_a_jump_explains_it(stream, before, after, admitted_m, is_tf_first):
    def say(time_s, x, variance):
        message = amcl_pose(time_s, x)
        message.pose.covariance[7] = variance
        stream.add_pose(message)

    say(4.9, 14.9, before)
    steps = [lambda: send(stream, 6, "map", "odom", x=13.0), lambda: say(5, 18, after)]
    for step in steps if is_tf_first else steps[::-1]:
        step()
    assert [jump.admitted_m for jump in stream.take_jumps()] == [pytest.approx(admitted_m)]
    assert stream.latest_pose().error_m == pytest.approx(1.5 * after**0.5)


@pytest.mark.parametrize(("going_on", "until_s"), [(("base_link", "wheel"), 5), (("odom", "base_link"), 15)])
def test_a_pose_is_only_as_new_as_the_transform_that_stopped(stream, going_on, until_s):
    send(stream, 60, *going_on, x=5.0)
    assert stream.known_until_ns(stream.latest_pose()) == ns(until_s)

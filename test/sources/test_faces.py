import os

import cv2
import numpy as np
import pytest
from matplotlib import cbook
from recordings import drive, frames_from, memory_of

from focusgraph_ros.core.answers import Question
from focusgraph_ros.core.errors import ModelError
from focusgraph_ros.core.frames import Origin
from focusgraph_ros.record.live import LiveRecorder
from focusgraph_ros.settings import Settings
from focusgraph_ros.sources.faces import FaceBlur, without_faces
from focusgraph_ros.store import reads
from focusgraph_ros.store.database import Store

DETECTOR = os.environ.get("FOCUSGRAPH_FACE_DETECTOR", Settings().recording.face_detector)
PORTRAIT = cv2.imread(str(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)))
FACE, UNIFORM = np.s_[150:320, 190:340], np.s_[450:, :]


def detail(pixels):
    return cv2.Laplacian(pixels, cv2.CV_32F).var()


@pytest.fixture
def faces():
    try:
        return FaceBlur(DETECTOR)
    except ModelError:
        pytest.skip("needs YuNet: from the hub, or as the file that FOCUSGRAPH_FACE_DETECTOR names")


@pytest.fixture
def stand_in(monkeypatch):
    """It finds the portrait's face wherever it looks."""

    class Detector:
        error = None

        def detect(self, square):
            if self.error:
                raise self.error
            return 1, np.array([[190, 150, 180, 200, 0.9]])

    monkeypatch.setattr(cv2, "FaceDetectorYN", type("", (), {"create": lambda *_: Detector()}))
    return Detector


@pytest.mark.models
def test_the_detector_blurs_a_face_and_nothing_else(faces):
    blurred = faces.blurred(PORTRAIT)
    assert detail(blurred[FACE]) < detail(PORTRAIT[FACE]) / 50 and not len(faces.boxes(blurred))
    assert np.array_equal(blurred[UNIFORM], PORTRAIT[UNIFORM])
    assert faces.blurred(np.zeros((1, 2000, 3), np.uint8)).shape == (1, 2000, 3)


@pytest.mark.parametrize("is_on", [True, False])
def test_a_face_is_stored_blurred_only_if_that_is_asked_for(tmp_path, stand_in, is_on):
    changes = {"recording.face_detector": "any.onnx"} | ({"recording.blur_faces": True} if is_on else {})
    stored = reads.picture(memory_of(tmp_path / "memory.db", frames_from([PORTRAIT]), changes), 1)
    assert (detail(stored[FACE]) < detail(PORTRAIT[FACE]) / 20) == is_on


@pytest.mark.parametrize("name", ["missing.onnx", "junk.onnx", "no repository"])
def test_without_a_detector_nothing_is_stored(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "junk.onnx").write_text("junk")
    changes = {"recording.blur_faces": True, "recording.face_detector": name}
    with pytest.raises(ModelError, match="no picture is stored"):
        memory_of(tmp_path / "memory.db", drive(2), changes)
    assert not reads.clips(Store(tmp_path / "memory.db"))


def test_a_questions_pictures_are_blurred(stand_in):
    question = without_faces(Question("Which?", (PORTRAIT, PORTRAIT), PORTRAIT), "any.onnx")
    assert all(
        detail(one[FACE]) < detail(PORTRAIT[FACE]) / 20 for one in (question.picture, *question.choices)
    )


def test_while_the_detector_fails_nothing_is_stored_and_the_recorder_says_why(tmp_path, stand_in):
    store = Store(tmp_path / "memory.db", create=True)
    settings = Settings().changed({"recording.blur_faces": True, "recording.face_detector": "any.onnx"})
    recorder = LiveRecorder(store, settings, Origin("camera", "wall"))
    stand_in.error = cv2.error("out of memory")
    for frame in drive(3):
        recorder.submit(frame)
    recorder.close()
    assert (recorder.frames_unsaved, reads.clips(store)) == (3, []) and "face detector" in recorder.problem

import pytest
from fakes import FakeModels
from tours import real_tagger


@pytest.fixture
def models():
    models = FakeModels()
    models.tagger = real_tagger()
    return models

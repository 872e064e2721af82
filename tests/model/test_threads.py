from concurrent.futures import ThreadPoolExecutor

from edgeface.media.frame import Frame
from edgeface.model.file import load_model
from edgeface.model.identify import identify
from lab.rig.scenes import scene


def test_threads_that_share_a_model_get_their_own_answers(household):
    model = load_model(household.model)
    images = [scene((household.portrait(person), 320)) for person in household.members]

    def answer(image):
        return identify(model, Frame.of_image(image))

    alone = list(map(answer, images))
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(answer, images * 6)) == alone * 6


def test_models_share_networks_only_when_told_to(household):
    first = load_model(household.model).pipeline
    assert load_model(household.model).pipeline.networks is not first.networks
    assert load_model(household.model, first.networks).pipeline.networks is first.networks

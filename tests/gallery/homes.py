"""A gallery that a test fills with real faces, and trains on."""

from edgeface.gallery.folders import scan_gallery
from edgeface.media.frame import Frame
from edgeface.model.identify import identify
from edgeface.training.train import train
from lab.rig import scenes
from tests.media import files as media

ADA, BEN, GUEST, OTHER_GUEST, THIRD_GUEST = range(5)


class Home:
    def __init__(self, root, pipeline):
        self.root, self.pipeline = root, pipeline

    def add(self, name, picture):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        picture.save(self.root / name)

    def enroll(self, name, person, count=3):
        for number in range(count):
            self.add(f"{name}/{number}.png", media.photo(person, number))

    def train(self):
        self.training = train(scan_gallery(self.root), self.pipeline)
        self.model = self.training.model
        self.skipped, self.misfiled = (
            {str(note.path.relative_to(self.root)): note.reason for note in notes}
            for notes in (self.training.skipped, self.training.misfiled)
        )
        return self.model.face_counts

    def sees(self, person, number=5):
        face = identify(self.model, Frame.of_image(scenes.portrait(person, number)))[0]
        return face.person.name if face.person else face.outcome

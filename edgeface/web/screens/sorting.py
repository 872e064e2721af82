"""From a heap of photos to people: one group of faces after another, the most frequent first."""

import shutil
import time
from pathlib import Path
from typing import NamedTuple

from starlette.responses import Response

from edgeface.errors import EdgefaceError
from edgeface.household.edits import Add, Edit, Effects, Outdated, TakeOut, Who
from edgeface.household.photos import STRANGERS, person_of
from edgeface.household.roster import Roster
from edgeface.household.words import counted
from edgeface.model.person import Person, short_hash
from edgeface.web import uploads
from edgeface.web.changes import Change, skipped_lines, typed_person
from edgeface.web.processes import Job, Task
from edgeface.web.rendering import link
from edgeface.web.replies import Onward
from edgeface.web.request import ActionReply, NotFound, PageRequest, onward
from edgeface.web.results import FaceGroup, SortedHeap
from edgeface.web.routes import Routes
from edgeface.web.screens.people import added
from edgeface.web.site import Heap

CROPS_OF_A_RELATIVE = 3
LAST = "last"

routes = Routes(overview="people")


class LearntFace(NamedTuple):
    """The model says who has a group's faces, so an undo, a rename or a merge is seen here too."""

    number: int  # in its group
    person: Person
    photo: str  # in their folder


@routes.post("sort-photos", limit=uploads.HEAP)
def sort_photos(request: PageRequest) -> Onward:
    site = request.site
    request.hold("heap", "Choose some photos.", uploads.HEAP.size_bytes)
    with site.changing:
        if site.heap and not site.heap.job.error:
            raise EdgefaceError("Other photos are being sorted. Finish those first, under People.")
        folder, request.uploads = request.upload_folder(), None

        def finish(task: Task) -> SortedHeap:
            try:
                return task.result(SortedHeap)
            except EdgefaceError:
                shutil.rmtree(folder, ignore_errors=True)
                raise

        task = Task("sorting").start("sort", config=site.config, folder=folder)
        site.heap = Heap(folder, Job(task, finish))
    return Onward("sort")


@routes.get("sort")
def sort(request: PageRequest) -> Response:
    heap, site = _heap(request), request.site
    groups = heap.job.result.groups if heap.job.result else []
    is_last = request["group"] == LAST or not groups
    number = None if is_last else _number(request["group"] or "0", len(groups))
    if not request.is_refresh:
        heap.used_s, heap.screen = time.monotonic(), request.here
        site.expect_a_change()
    roster = site.roster()
    learnt = [] if number is None else _learnt(groups[number], roster)
    return request.page(
        "sort.html",
        heap=heap,
        groups=groups,
        number=number,
        next=None if number is None else _after(heap, number),
        members=[each.person for each in roster.members],
        learnt=learnt,
        shown=short_hash(*_facts(learnt)),
        suggestion=None if number is None else _suggestion(groups[number], roster),
        relatives={n: len(_of_a_relative(groups[n])) for n in _relatives(heap, roster)},
        skipped=skipped_lines(heap.job.result.skipped) if heap.job.result else [],
    )


@routes.get("sorted-face")
def sorted_face(request: PageRequest) -> Response:
    crops = _group(request, request["group"] or "0").crops
    return request.picture(crops[_number(request["face"] or "0", len(crops))].read_bytes())


@routes.post("name-group")
def name_group(request: PageRequest) -> ActionReply:
    heap, group = _heap(request), _group(request, request["group"])
    number, who = int(request["group"]), typed_person(request)
    if not (ticked := [_number(each, len(group.crops)) for each in request.texts("face")]):
        raise EdgefaceError("Leave at least one face ticked, or skip this group.")

    def as_shown() -> list[LearntFace]:
        learnt = _learnt(_group(request, request["group"]), request.site.roster())
        request.require_as_shown(*_facts(learnt))
        return learnt

    def is_theirs(person: Person) -> bool:
        return person.key == who.key if who.key else person.id == person_of(who.name).id

    # Naming a group again corrects it, so that no face ends up under two names.
    wrong = [each for each in as_shown() if not (each.number in ticked and is_theirs(each.person))]
    edits: list[Edit] = [
        TakeOut(who=Who(name=each.person.name, key=each.person.key), photos=[each.photo])
        for each in wrong
    ]
    edits.append(Add(who=who, files=[group.crops[each] for each in ticked]))

    def report(effects: Effects) -> tuple[str, str]:
        assert effects.person
        name = effects.person.name
        text = added(effects)[1] if effects.photos_learnt else f"The door has these of {name}."
        if wrong:
            text += f" Took {counted(len(wrong), 'photo')} from {wrong[0].person.name}."
        return _after(heap, number), text

    return Change(edits, report, check=as_shown).make(request)


@routes.post("finish-sorting")
def finish_sorting(request: PageRequest) -> ActionReply:
    site, heap, edits = request.site, _heap(request), []
    ticked = request.texts("relative") if request["keep"] else []
    for number in (each for each in _relatives(heap, site.roster()) if str(each) in ticked):
        (folder := request.upload_folder() / f"relative {number}").mkdir(mode=0o700)
        for crop in _of_a_relative(_group(request, str(number))):
            shutil.copy(crop, folder)
        edits.append(Add(who=Who(name=STRANGERS.id), files=[folder], optional=True))

    def report(effects: Effects) -> tuple[str, str]:
        site.drop_heap()
        photos = counted(effects.photos_learnt, "photo")
        return "people", f"Kept {photos} of known strangers. The other faces are deleted."

    if edits:
        return Change(edits, report, check=lambda: _heap(request)).make(request)
    with site.changing:
        site.drop_heap()
    return onward("people", "The sorting is over. The faces that you did not name are deleted.")


def _heap(request: PageRequest) -> Heap:
    heap = request.site.heap
    is_whole = heap and (heap.folder.exists() or heap.job.error)  # an erase takes the folder
    if not (heap and is_whole and request["heap"] in ("", heap.folder.name)):
        raise Outdated("That sorting is over.")
    return heap


def _group(request: PageRequest, number: str) -> FaceGroup:
    result = _heap(request).job.result
    groups = result.groups if result else []
    return groups[_number(number, len(groups))]


def _number(text: str, count: int) -> int:
    if text not in map(str, range(count)):
        raise NotFound("There is no such face.")
    return int(text)


def _after(heap: Heap, number: int) -> str:
    assert heap.job.result
    return link("sort", group=number + 1 if heap.job.result.groups[number + 1 :] else LAST)


def _learnt(group: FaceGroup, roster: Roster) -> list[LearntFace]:
    return [
        LearntFace(group.digests.index(origin.digest), entry.person, origin.photo)
        for entry in roster.members
        for origin in entry.origins
        if origin.photo and origin.digest in group.digests
    ]


def _facts(learnt: list[LearntFace]) -> list[str]:
    return [f"{each.number} {each.person.key}" for each in learnt]


def _suggestion(group: FaceGroup, roster: Roster) -> Person | None:
    people = (entry.person for entry in roster.members if group.suggestion)
    return next((p for p in people if group.suggestion in (p.key, *p.merged_keys)), None)


def _relatives(heap: Heap, roster: Roster) -> list[int]:
    """The unnamed groups that cannot be more of a member's faces."""
    if not (result := heap.job.result):
        return []
    members = {
        n for n, group in enumerate(result.groups) if group.suggestion or _learnt(group, roster)
    }
    others = [n for n in range(len(result.groups)) if n not in members][: result.max_relatives]
    return [n for n in others if members and members.isdisjoint(result.groups[n].may_be)]


def _of_a_relative(group: FaceGroup) -> list[Path]:
    return group.crops[:CROPS_OF_A_RELATIVE]

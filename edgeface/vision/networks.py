"""The owner of loaded networks. Nothing else keeps one."""

from collections.abc import Mapping
from functools import cached_property

from edgeface.vision.bodies import NanoDet
from edgeface.vision.classic.haar import Haar
from edgeface.vision.liveness import MiniFasNets
from edgeface.vision.pinned import BODY_NETWORK, LIVENESS_NETWORKS
from edgeface.vision.sface import SFace
from edgeface.vision.yunet import YuNet


class Networks:
    """Loads each network at its first use. Threads may share one.

    A door hands its own to each new model, since a second SFace would double the memory.
    """

    def __init__(self, weights: Mapping[str, bytes] | None = None) -> None:
        self.weights = dict(weights or {})

    def add(self, name: str, weights: bytes) -> None:
        """Weights are pinned, so any that are here under this name are the same."""
        self.weights.setdefault(name, weights)

    def drop_weights(self) -> None:
        """Saves their memory. What is loaded goes on working, but can no longer be saved."""
        self.weights.clear()

    @cached_property
    def haar(self) -> Haar:
        return Haar()

    @cached_property
    def yunet(self) -> YuNet:
        return YuNet(self.weights["yunet"])

    @cached_property
    def liveness(self) -> MiniFasNets:
        return MiniFasNets(*(self.weights[name] for name in LIVENESS_NETWORKS))

    @cached_property
    def bodies(self) -> NanoDet:
        return NanoDet(*(self.weights[name] for name in BODY_NETWORK))

    @cached_property
    def sface(self) -> SFace:
        return SFace(self.weights["sface"])

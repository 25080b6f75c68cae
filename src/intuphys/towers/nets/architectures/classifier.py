"""An ImageNet classifier whose last layer is replaced by a logistic output, fine-tuned whole."""

from pathlib import Path

import torch

from intuphys.towers.nets.network import Design, Network, Outputs, Readout
from intuphys.towers.nets.trunks import Trunk


class Classifier(Network):
    def __init__(self, design: Design, imagenet: Path | None) -> None:
        super().__init__(design)
        self.trunk = Trunk(design.trunk, design.image_size, imagenet)
        self.readout = Readout(self.trunk.shapes[0][0])

    def forward(self, images: torch.Tensor) -> Outputs:
        return self.readout.outputs(self.trunk(images))


build = Classifier

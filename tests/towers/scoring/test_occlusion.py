import numpy as np
import pytest

from intuphys.towers.predictions.predictor import Model
from intuphys.towers.scoring.occlusion import occlude, occlusion_map

BLACK = np.zeros((224, 224, 3), np.uint8)


def test_patch_is_grey_with_a_sigma_of_a_fifth_of_the_width():
    patch = occlude(BLACK, row=2, column=5)[..., 0]  # centred on y = 40, x = 88
    assert patch[40, 88] == 128
    assert patch[40, 88 + 44] == pytest.approx(128 * np.exp(-0.5), abs=1)
    assert patch[40 + 89, 88] == pytest.approx(128 * np.exp(-2), abs=1)


def test_map_peaks_where_the_model_looks():
    found = occlusion_map(Model("spot", lambda images: 0.25 + images[:, 56, 168, 0] / 256), BLACK)
    assert len(found) == 14 * 14
    peak = found.loc[found.change.idxmax()]
    assert (peak.row, peak.column, peak.p_fall, peak.change) == (3, 10, 0.25, 0.5)

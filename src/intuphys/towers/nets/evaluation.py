"""The job that runs a trained network on the test sets."""

from pathlib import Path

from intuphys.towers.nets.inference import load_predictor
from intuphys.towers.predictions.writing import write_mask_gallery, write_predictions


def predict(
    model: str,
    weights: Path,
    datasets: list[str],
    test_sets: list[Path],
    dev_photos: Path,
    out: Path,
    gallery: Path,
) -> None:
    """Write the network's predictions and its gallery, which is empty if it predicts no masks."""
    predictor = load_predictor(weights)
    write_predictions(model, predictor, datasets, test_sets, out)
    write_mask_gallery(predictor, test_sets[datasets.index("synthetic")], dev_photos, gallery)

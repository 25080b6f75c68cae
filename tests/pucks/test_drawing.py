import numpy as np

from intuphys.pucks.drawing import draw_frames

RED, BLUE, WHITE, BLACK = [255, 0, 0], [0, 0, 255], [255, 255, 255], [0, 0, 0]


def draw(positions, colors, patches=(), patch_colors=()):
    return next(draw_frames(np.array([positions], float), colors, np.array(patches), np.array(patch_colors)))


def test_a_puck_is_a_disc_of_34_in_a_ring_to_40_at_its_position_rounded_down():
    row = draw([(200.9, 100.9)], [0])[100].tolist()
    assert row[159:241] == [WHITE] + [BLACK] * 6 + [RED] * 68 + [BLACK] * 6 + [WHITE]


def test_later_pucks_and_patches_are_on_top_and_walls_clip_patches():
    frame = draw(
        [(200, 100), (230, 100), (np.nan, np.nan)],
        [0, 1, 2],
        [(400, 300, 700, 400), (450, 250, 500, 350)],
        [0, 1],
    )
    assert frame[100, 215].tolist() == BLUE
    assert frame[320, 470].tolist() == [154, 205, 50]
    assert frame[320, 619].tolist() == [165, 42, 42]
    assert frame[320, 620].tolist() == BLACK

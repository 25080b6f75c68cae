def test_the_page_pushes_a_tower_over_and_runs_four_at_once(run_page, tmp_path):
    single, many = run_page("how-to/environment.md", tmp_path)
    (_, with_placed, _), (_, with_pushed, fell) = map(str.split, single.splitlines())
    assert (int(with_placed) - int(with_pushed), fell) == (1, "True")
    assert many.strip() == "(4, 64, 64, 3)"

from intuphys import compiled


def test_a_kernel_rounds_the_same_whoever_calls_it_first(monkeypatch):
    monkeypatch.setattr(compiled, "code_digest", lambda module: "unused")

    @compiled.kernel(cache=False)
    def there_and_back(small, large):
        return (small + large) - large

    @compiled.kernel(cache=False, fastmath=True)
    def hasty(small, large):
        return there_and_back(small, large)

    hasty(1.0, 1e20)
    assert there_and_back(1.0, 1e20) == (1.0 + 1e20) - 1e20 == 0

from simulator.base.wording import shortened


def test_shortened_text_never_ends_in_part_of_a_number():
    label = "hidden 32, 32, η 0.0015"
    shown = {shortened(label, lambda text, most=most: len(text) <= most) for most in range(30)}
    assert shown == {label, "hidden 32, 32, η …", "hidden 32, 32, …", "hidden 32, …", "hidden …"}

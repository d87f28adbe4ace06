from simulator.base.wording import cell_text, epoch_number, percentage


def test_a_cell_too_long_to_show_ends_at_a_whole_number_and_counts_the_rest():
    assert cell_text(" a\n b ") == "a b"
    assert cell_text("0.25 0.0015 7", most=9) == "0.25 [and 9 more characters]"
    assert cell_text("0.25 0.0015 7", most=11) == "0.25 0.0015 [and 2 more characters]"


def test_epochs_have_at_most_two_decimals_and_are_never_rounded_up():
    assert [epoch_number(each) for each in (0, 0.29, 5.999, 1200)] == ["0", "0.29", "5.99", "1,200"]


def test_a_percentage_is_all_or_nothing_only_where_the_share_is():
    shares = [0, 1 / 300, 0.006, 0.5, 0.994, 299 / 300, 1]
    assert list(map(percentage, shares)) == ["0%", "<1%", "1%", "50%", "99%", ">99%", "100%"]

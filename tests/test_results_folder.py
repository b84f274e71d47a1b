import pytest

import cohortwise as cw


@pytest.fixture(scope="module")
def results(planted):
    trained = cw.train(planted(), "label", genes=10, inner_folds=0, jobs=1)
    return trained, cw.predict(trained, planted(seed=1))


@pytest.mark.parametrize(
    ("name", "holds_results"),
    [
        ("predictions.csv", True),
        ("predictions.csv", False),
        ("report.html", False),
        ("summary.json", False),
    ],
)
def test_a_file_of_the_users_own_is_never_replaced(results, tmp_path, name, holds_results):
    trained, predicted = results
    if holds_results:
        cw.write(trained, tmp_path)
    (tmp_path / name).write_text("mine")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(cw.InputError, match=f"{name} is not an earlier result"):
        cw.write(predicted, tmp_path)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_commands_can_take_turns_in_one_folder(results, tmp_path):
    for result in (*results, *results, results[1], results[0]):
        cw.write(result, tmp_path)
    assert {"model.cohortwise", "predictions.csv"} < {file.name for file in tmp_path.iterdir()}

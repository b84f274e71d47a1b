import pytest

import cohortwise as cw


@pytest.fixture(scope="module")
def results(planted):
    trained = cw.train(planted(), "label", genes=10, inner_folds=0, jobs=1)
    return trained, cw.predict(trained, planted(seed=1))


def assert_refused_and_untouched(result, folder, message):
    before = {file: file.read_bytes() for file in folder.iterdir()}
    with pytest.raises(cw.InputError, match=message):
        cw.write(result, folder)
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


@pytest.mark.parametrize("name", ["predictions.csv", "report.html", "summary.json"])
def test_a_file_of_the_users_own_is_never_replaced(results, tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert_refused_and_untouched(results[1], tmp_path, f"not replaced: {name}")


def test_a_rerun_replaces_its_files_unless_they_were_edited(results, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for _ in range(2):
        cw.write(results[1], tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"
    (tmp_path / "predictions.csv").write_text("with my remarks")
    assert_refused_and_untouched(results[1], tmp_path, "edited.*predictions.csv")


def test_another_commands_results_are_not_replaced(results, tmp_path):
    cw.write(results[0], tmp_path)
    assert_refused_and_untouched(results[1], tmp_path, "holds the results of train")

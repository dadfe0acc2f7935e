import pickle
from dataclasses import dataclass
from functools import partial

import pytest

from gpcli import GpcliError
from gpcli.core.digests import files_digest, function_digest
from gpcli.core.own_code import NamedFunction, labelled


def scaled(value, factor=1):
    return value * factor


def scaler(factor):
    return lambda value: value * factor


@dataclass
class Scaler:
    factor: int

    def __call__(self, value: int) -> int:
        return value * self.factor


def test_a_digest_follows_an_annotated_object():
    assert function_digest(Scaler(2)) == function_digest(Scaler(2)) != function_digest(Scaler(3))


@pytest.mark.parametrize("body", ["x[:{}]", "x[:{}, 0]", "lambda: x[:{}]"])
def test_a_digest_follows_a_slice(body):
    first, same, other = (eval(f"lambda x: {body.format(stop)}") for stop in (2, 2, 3))
    assert function_digest(first) == function_digest(same) != function_digest(other)


def test_a_digest_follows_the_values_that_a_function_reads():
    assert function_digest(scaler(2)) == function_digest(scaler(2)) != function_digest(scaler(3))
    twice, thrice = partial(scaled, factor=2), partial(scaled, factor=3)
    assert function_digest(twice) == function_digest(twice) != function_digest(thrice)


def test_a_digest_follows_what_a_helper_reads_even_in_a_notebook():
    notebook = {}
    exec("SAFE = True\nhelper = lambda: SAFE\nvictim = lambda: helper()", notebook)
    first = function_digest(notebook["victim"])
    assert function_digest(notebook["victim"]) == first
    notebook["SAFE"] = False
    assert function_digest(notebook["victim"]) != first


def test_what_cannot_be_examined_is_never_taken_to_be_the_same():
    opaque = scaler(each for each in ())
    assert function_digest(opaque) != function_digest(opaque)


def test_each_named_function_gets_its_own_helpers_as_they_are_now(tmp_path):
    def load(folder, answer):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / "v.py").write_text("from own_model import answer")
        (tmp_path / folder / "own_model.py").write_text(f"answer = lambda: {answer}")
        return NamedFunction.parse(f"{tmp_path / folder}/v.py:answer")

    functions = [load("old", 1), load("new", 2), load("new", 3)]
    assert [function() for function in functions] == [1, 2, 3]


def test_a_digest_follows_a_script_to_the_program_that_it_starts(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "train").write_text("bin/fit")
    (tmp_path / "bin/fit").touch(0o755)
    first = files_digest([tmp_path / "train"])
    (tmp_path / "bin/fit").write_text("edited")
    assert files_digest([tmp_path / "train"]) != first


@pytest.mark.parametrize("edited", ["mine.py", "mine_helper.py", "tuning.yaml", "parts/deep.py"])
def test_a_digest_follows_the_files_that_a_file_mentions(edited, tmp_path):
    (tmp_path / "parts").mkdir()
    for name in ("parts/__init__.py", "parts/deep.py", "tuning.yaml", "other.py", "calls.log"):
        (tmp_path / name).touch()
    (tmp_path / "mine_helper.py").write_text("SETTINGS = 'tuning.yaml'\n")
    (tmp_path / "mine.py").write_text("def f():\n    import mine_helper, parts.deep  # calls.log\n")

    def digest():
        return function_digest(NamedFunction.parse(f"{tmp_path}/mine.py:f"))

    first = digest()
    (tmp_path / "other.py").write_text("# unrelated")
    (tmp_path / "calls.log").write_text("called")
    assert digest() == first
    with (tmp_path / edited).open("a") as file:
        file.write("# edited\n")
    assert digest() != first


def test_a_named_function_travels_and_explains_itself(tmp_path):
    (tmp_path / "own.py").write_text("def double(x):\n    return 2 * x\n")
    (tmp_path / "broken.py").write_text("\n1 / 0\n")
    (function,) = labelled(f"{tmp_path}/own.py:double", "victim").values()
    assert function(2) == pickle.loads(pickle.dumps(function))(2) == 4
    assert labelled("math:sqrt", "victim")["sqrt"](9) == 3
    for text, message in [
        (f"{tmp_path}/own.py:duble", "Did you mean double"),
        (f"{tmp_path}/broken.py:f", r"ZeroDivisionError.*broken.py, line 2"),
        ("absent.py:f", "no file"),
        ("absent:f", "No module named"),
    ]:
        with pytest.raises(GpcliError, match=message):
            labelled(text, "victim")

"""pytest, `lassocheck check` and the call in a notebook."""

import re
import subprocess
import sys
from xml.etree import ElementTree

import nbformat
import pytest
import sklearn.linear_model  # noqa: F401
from commands import lassocheck
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook
from solvers import CATALOGUE, SOLUTION

from lassocheck.checks.base.errors import Refusal

# A run in this process unloads whatever it was the first to import.
from lassocheck.checks.judging import search  # noqa: F401
from lassocheck.checks.pytest_plugin import collecting  # noqa: F401
from lassocheck.checks.pytest_plugin.library import solver_tests
from lassocheck.checks.pytest_plugin.targets import named_suite

FIT = SOLUTION.replace("lasso_cd", "fit")
HALVED = CATALOGUE["Update thresholds at alpha"].source
RUN_ALONE = ("-p", "no:cacheprovider", "-p", "no:xdist")


@pytest.fixture
def run(pytester):
    return lambda *args: pytester.runpytest_inprocess(*RUN_ALONE, *args)


def test_it_runs_with_no_test_file_beside_the_users_own_modules(pytester):
    broken = "raise RuntimeError('not ours')"
    pytester.makepyfile(my=FIT, checks=broken, reference=broken, test_unrelated=broken)
    result = pytester.runpytest_subprocess(
        *RUN_ALONE, "--lasso-solver", "my.py:fit", "--junitxml", "out.xml"
    )
    result.assert_outcomes(passed=22)
    names = [case.get("name") for case in ElementTree.parse("out.xml").iter("testcase")]
    assert {"optimal", "unique-fit", "accuracy"} <= set(names)


def test_a_failure_shows_the_example_and_the_diagnosis_and_none_of_our_stack(pytester, run):
    pytester.makepyfile(my=HALVED)
    result = run("--lasso-solver", "my.py:lasso_cd", "-x", "-k", "optimal or unique-fit")
    result.assert_outcomes(failed=1, deselected=20)
    result.stdout.fnmatch_lines(
        ["X_example = *", "print(lasso_cd(X_example, *", "*right for 2·alpha*"]
    )
    result.stdout.no_fnmatch_line("*suite.py*")


@pytest.mark.parametrize("target", ["my.py:lasso_cd", "my:lasso_cd", "my.ipynb:lasso_cd"])
def test_the_objective_can_be_stated_for_a_script_a_module_or_a_notebook(pytester, run, target):
    pytester.makepyfile(my=HALVED)
    nbformat.write(new_notebook(cells=[new_code_cell(HALVED)]), "my.ipynb")
    run("--lasso-solver", target, "--lasso-objective", "rss/2").assert_outcomes(passed=22)


def test_arguments_and_extra_returns_can_be_stated(pytester, run):
    wrapper = "def shoot(y, X, start, *, lam, tol):\n    return fit(X, y, lam), [tol]\n"
    pytester.makepyfile(my=FIT + wrapper)
    options = ("--lasso-arguments", "y,X,None,lam=alpha,tol=1e-8", "--lasso-extra-returns")
    run("--lasso-solver", "my.py:shoot", *options).assert_outcomes(passed=22)


def test_with_no_name_it_checks_the_functions_that_are_there(pytester, run):
    pytester.makepyfile(my=SOLUTION.replace("def ridge", "def something_else"))
    run("--lasso-solver", "my.py").assert_outcomes(passed=50)
    result = run("--lasso-solver", "my.py", "--lasso-assignment", "default")
    result.assert_outcomes(passed=53, failed=17)


@pytest.mark.parametrize(
    ("target", "message"),
    [("gone.py:fit", "*no file gone.py*"), ("my.py", "*Use FILE:NAME*"), ("gone", "*Importing*")],
)
def test_a_wrong_target_is_a_usage_error(pytester, run, target, message):
    pytester.makepyfile(my="x = 1")
    result = run("--lasso-solver", target)
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([message])


def test_a_library_gets_the_same_tests_with_a_live_search(pytester, run):
    rare = "def rare(X, y, alpha):\n    return fit(X, y, alpha) * (1 + (25 < len(y) < 100))\n"
    pytester.makepyfile(
        my=FIT + rare,
        test_mine="""
        from sklearn.linear_model import Lasso, Ridge
        from lassocheck import solver_tests
        from my import fit, rare

        test_function = solver_tests(fit)
        test_lasso = solver_tests(Lasso(tol=1e-10))
        test_ridge = solver_tests(Ridge, role="ridge")
        test_stored = solver_tests(rare, profile="stored")
        """,
        test_rare="import lassocheck, my\ntest_rare = lassocheck.solver_tests(my.rare)",
    )
    run("--lasso-seed", "1", "test_mine.py").assert_outcomes(passed=86)
    result = run("--lasso-seed", "1", "test_rare.py", "-k", "optimal")
    result.assert_outcomes(failed=1, deselected=21)
    result.stdout.fnmatch_lines(["Hypothesis tried rare on *--lasso-seed 1*"])


def test_an_estimators_example_runs_as_pasted(pytester, run):
    options = ("--lasso-objective", "rss", "-k", "optimal")
    output = run("--lasso-solver", "sklearn.linear_model:Lasso", *options).stdout.str()
    assert "2·n·alpha" in output
    pasted = output.partition("# Paste and run:")[2].partition("# yours")[0]
    assert "array(" in subprocess.check_output([sys.executable, "-c", pasted], text=True)


def test_an_estimator_class_can_be_named_in_a_file(pytester, run):
    estimator = "class Est:\n    def fit(self, X, y):\n        self.coef_ = fit(X, y, self.alpha)\n"
    pytester.makepyfile(my=FIT + estimator)
    run("--lasso-solver", "my.py:Est", "--lasso-objective", "rss").assert_outcomes(passed=22)
    run("--lasso-solver", "my.py:fitt").stderr.fnmatch_lines(["*Did you mean fit?"])


def test_it_uses_the_assignment_at_hand_and_says_which(pytester, run):
    pytester.makepyfile(my=HALVED)
    command = ("-q", "--lasso-solver", "my.py:lasso_cd", "-k", "optimal")
    run(*command).stdout.fnmatch_lines(["No course's assignment *‖y − Xβ‖² + alpha*", "1 failed*"])
    assert "the default preset" in lassocheck("check", "my.py", code=1).stderr
    pytester.makefile(".toml", assignment="title = 'Halves'\n[convention]\nobjective = 'rss/2'")
    run(*command).stdout.fnmatch_lines(["Assignment: Halves (assignment.toml)", "1 passed*"])


def test_an_unrelated_run_imports_nothing_heavy():
    heavy = "{'numpy', 'msgspec'} & set(sys.modules)"
    code = f"import sys, lassocheck.checks.pytest_plugin.hooks; print({heavy})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_check_the_notebook_call_and_pytest_give_the_same_verdicts(pytester, run):
    source = HALVED.replace("def ridge", "def rigde")
    cells = [new_code_cell(source), new_code_cell("import lassocheck\nlassocheck.check()")]
    notebook = new_notebook(cells=cells)
    nbformat.write(notebook, "work.ipynb")
    terminal = lassocheck("check", "work.ipynb", code=1).stdout
    NotebookClient(notebook, kernel_name="python3", timeout=120).execute()
    outputs = notebook.cells[-1].outputs
    assert "execute_result" not in [output.output_type for output in outputs]
    kernel = "".join(out.get("text") or out.data["text/plain"] for out in outputs)
    tallies = [re.findall(r"(\w+): (\d+) of \d+ checks", text) for text in (terminal, kernel)]
    assert tallies[0] == tallies[1]
    assert all("Score: 71 / 100" in text and "rigde" in text for text in (terminal, kernel))
    outcomes = run("--lasso-solver", "work.ipynb").parseoutcomes()
    assert outcomes["passed"] == sum(int(count) for _, count in tallies[0])


def test_k_runs_only_what_it_selects(pytester, run):
    pytester.makepyfile(
        my=FIT,
        test_mine="""
        import my
        from lassocheck import solver_tests

        seen = []
        def fit(X, y, alpha):
            seen.append(X.dtype.kind == "i" or not y.any() or not X.any(axis=0).all())
            return my.fit(X, y, alpha)

        test_fit = solver_tests(fit, profile="stored")
        def test_optimal_needs_no_edge_case():
            assert seen and not any(seen)
        """,
    )
    run("-k", "optimal").assert_outcomes(2, deselected=21)


def test_a_path_takes_the_same_options_as_a_function(tmp_path):
    (tmp_path / "my.py").write_text(HALVED)
    suite = named_suite(str(tmp_path / "my.py"), objective="rss/2", skip=["no-penalty"])
    assert suite.assignment.convention.objective == "rss/2"
    [mark] = solver_tests(tmp_path / "my.py", objective="rss/2", skip=["no-penalty"]).pytestmark
    assert list(mark.args[1]) == suite.tests
    assert len(suite.tests) == 67 - 5
    with pytest.raises(Refusal, match="Leave out objective"):
        solver_tests(tmp_path / "my.py", assignment="psl", objective="rss")


def test_an_adapter_gets_every_test_and_a_shorter_list_is_announced(pytester, run):
    pytester.makepyfile(my=FIT)
    pytester.makefile(".toml", adapted='adapter = "lasso_cd = fit"\n[functions.lasso]')
    run("--lasso-solver", "my.py", "--lasso-assignment", "adapted.toml").assert_outcomes(passed=21)
    pytester.makefile(".toml", short='[functions.lasso]\nname = "fit"')
    result = run("--lasso-solver", "my.py", "--lasso-assignment", "short.toml")
    result.stdout.fnmatch_lines(["Not asked of fit: accuracy, zero-column, *"])


@pytest.mark.parametrize("fault", ["print 'done'", "%matplotlib inline", "def other(:"])
def test_an_author_is_told_that_python_cannot_compile_the_file(pytester, run, fault):
    pytester.makepyfile(my=f"{FIT}\n{fault}")
    result = run("--lasso-solver", "my.py:fit")
    result.assert_outcomes(passed=22, failed=1)
    result.stdout.fnmatch_lines(["Python cannot compile my.py: *line*"])

"""The loader's reading of untidy notebooks, judged by running the statements that it keeps."""

import __future__

import builtins
import json
import sys
import traceback
from textwrap import dedent
from types import ModuleType

import pytest

from lassocheck.checks.loading.load import load

F = "def f(): return 1"
READS = "def f(): return TOL"
BOOM = "explode()"


def notebook(*cells, counts=(), **metadata):
    counts = [*counts, *[None] * len(cells)]
    saved = [
        {"cell_type": "code", "source": dedent(source), "execution_count": count}
        for source, count in zip(cells, counts, strict=False)
    ]
    return json.dumps({"cells": saved, "metadata": metadata, "nbformat": 4}).encode()


def read(*cells, wanted=("f",), files=None, adapter="", modules=None, **options):
    scripts = {path: dedent(source).encode() for path, source in (files or {}).items()}
    main = {"hw.ipynb": notebook(*cells, **options)} if cells else {}
    return load(main | scripts, wanted, adapter=adapter, modules=modules or {})


def run(program, may_fail=False):
    """The namespace after running a program as the runner does. `explode` must never be reached."""
    loaded = {}

    def explode(*args):
        pytest.fail("ran code that is not needed")

    def importer(name, globals=None, locals=None, fromlist=(), level=0):
        if name.split(".")[0] == "heavy":
            explode()
        if name not in program.siblings:
            return __import__(name, globals, locals, fromlist, level)
        for child in filter(lambda other: other.rpartition(".")[0] == name, program.siblings):
            setattr(module(name), child.rpartition(".")[2], module(child))
        return module(name)

    def module(name):
        if name not in loaded:
            loaded[name] = ModuleType(name)
            vars(loaded[name])["__builtins__"] = vars(builtins) | {
                "__import__": importer,
                "explode": explode,
            }
            early = execute(program.siblings.get(name, program.statements), loaded[name])
            assert not execute(early, loaded[name]) or may_fail
        return loaded[name]

    def execute(statements, target):
        early = []
        for statement in statements:
            source = "\n" * (statement.line - 1) + statement.code
            code = compile(source, statement.place, "exec", __future__.annotations.compiler_flag)
            try:
                exec(code, vars(target))
            except NameError:
                early.append(statement)
            except Exception:
                if not may_fail:
                    raise
        return early

    return module(program.module)


def notes(program):
    return " ".join(note.text for note in program.notes)


# In each of these notebooks, f() must give 1.
GIVES_ONE = {
    "shell and magics": ["!pip install x\n%matplotlib inline\n" + F],
    "continued shell line": ["!pip install \\\n  x\n" + F],
    "unknown cell magic": ["%%ipytest -q\n" + F],
    "continued with a percent": ["n = 2\nTOL = (3\n  %n)\nTOL = TOL \\\n%n", READS],
    "percent in a string": ["TOL = len('''\n%abc''') - 4", READS],
    "time a cell": ["%%time\n" + F],
    "comment then capture": ["# quiet\n%%capture out\n" + F],
    "time a line": ["%time TOL = 1", READS],
    "time a value": ["TOL = %time 1", READS],
    "magic in the solver": ["def f():\n    !ls\n    %time x = 1\n    return x"],
    "modulo is no magic": ["%matplotlib inline\ndef f():\n    return (7\n        % 3)"],
    "other languages": [F, "%%bash\nf=2", "%%timeit\nf = 2", "%%html\ndef f(): return 2"],
    "captured shell": ["files = !ls\nlen?\n" + F],
    "indented cell": ["# note", "\n  def f():\n      return 1\n "],
    "pylab": ["%pylab inline", "def f(): return sum([[1]], axis=0)[0] * np.ones(1)[0]"],
    "colab": ["from heavy.colab import drive\ndrive.mount('/x')\n" + F],
    "missing data": [f"import math, heavy\ndata = {BOOM}\ndef f(): return math.floor(1.5)"],
    "input and exit": ["name = input()\nexit()\nwhile True: pass\n" + F],
    "semicolons": [f"é = 'é'; TOL = 1; {BOOM}", READS],
    "non-ascii names": ["λ = 1\ndef f(): return λ"],
    "annotations": [
        "import heavy\ndef f(a: heavy.T = 1) -> heavy.U:\n  b: heavy.V = a\n  return b"
    ],
    "locals are not globals": [f"x = i = {BOOM}\ndef f(x=1): return [x for i in [0]][0]"],
    "print statement": ["def f():\n    print 'a', 2,\n    if 1: print \"b\"\n    return 1"],
    "print that parses": ["def f():\n    print [0]\n    print >>None, 2\n    return 1"],
    "tabs": ["def f():\n        x = 1\n\treturn x"],
    "except comma": ["def f():\n  try: raise KeyError, 'k'\n  except KeyError, e: return 1"],
    "xrange": ["def f(): return len(xrange(1))"],
    "list range": ["print 'x'", "def f(): return len(range(1) + range(0))"],
    "error beside": ["x = = 2\n" + F + "\nfor in:\n  pass"],
    "open bracket": ["print((1\nTOL = 1\n" + READS],
    "open bracket, decorator": ["one = lambda g: lambda: 1\nprint((1\n@one\ndef f(): return 2"],
    "broken builtin": ["sum = (1 +", "def f(): return sum([1])"],
    "bracketed decorator": ["one = lambda g: lambda: 1\n@(\n  one)\ndef f(): return 2"],
    "last wins": [f"def f(): return {BOOM}", F],
    "later stub": [
        F,
        "def f():\n  '''Doc'''\n  x = 0\n  raise NotImplementedError()",
        "def f(): ...",
    ],
    "later None": [F, "def f(): return None", "f = None"],
    "later broken": [F, "def f(:\n  return 2"],
    "later stray break": [F, "def f():\n  break\n  return 2"],
    "later lost indent": [F, "def f():\n  x = 2\nreturn x"],
    "name reused": [F, "import heavy\nf = heavy.Ridge(alpha=1)"],
    "name imported": [F, "from heavy import f", "import heavy\nf = heavy.f"],
    "name takes result": [F, "f = f()", "for f in [2]: pass", "a, f = 1, 2"],
    "name passed": [F, "def score(g, x):\n  return g()\nf = score(f, 2)"],
    "deleted": [F, "del f"],
    "helper reused": ["def g(): return 1\ndef f(): return g()", "g = [2]"],
    "module reused": ["import math as m\ndef f(): return m.floor(1)", "m = 5"],
    "import reused": [
        "from math import floor\ndef f(): return floor(1)",
        "from heavy import floor",
    ],
    "import shadowed by value": ["from math import floor\ndef f(): return floor(1)", "floor = 3"],
    "imported constant": ["from math import e as TOL", "TOL = 1", READS],
    "builtin reused": ["def f(): return max(0, 1)", "max = 5"],
    "wrapped": ["def f(): return 0\ndef up(g):\n  return lambda: g() + 1", "f = up(f)"],
    "aliased": ["def f(): return 0\ndef g(): return 1", "f = g"],
    "lambda": ["def f(): return 0", "f = lambda: 1"],
    "partial": ["def f(a=0): return a", "import functools\nf = functools.partial(f, a=1)"],
    "bound method": ["def f(): return 0\nclass A:\n  def go(s): return 1", "f = A().go"],
    "from a table": ["def f(): return 0\ndef g(): return 1\nT = {'g': g}", "f = T['g']"],
    "factory": ["def f(): pass\ndef make():\n  def g(): return 1\n  return g", "f = make()"],
    "out of order": [READS, "TOL = BASE + 1", "BASE = 0"],
    "default is bound early": ["TOL = 1\ndef f(t=TOL): return t", "TOL = 2"],
    "setting changed": ["TOL = 0", READS, "TOL += 1"],
    "setting restored": ["TOL = 1", READS, "old = TOL\nTOL = 5\nf()\nTOL = old"],
    "item set": ["C = {'t': 0}\ndef f(): return C['t']", "C['t'] = 1"],
    "updated": ["C = {}\ndef f(): return C['t']", "C.update(t=1)"],
    "configured": ["TOL = 0\ndef c(t):\n  global TOL\n  TOL = t", READS, "def d(): c(1)\nd()"],
    "set up": ["def setup():\n  global TOL\n  TOL = 1\nsetup()", READS],
    "filled": ["C = []\ndef fill(c): c.append(1)\nfill(C)", "def f(): return C[0]"],
    "registered": [
        "C = []\ndef r(g): C.append(g)\n@r\ndef g(): return 1",
        "def f(): return C[0]()",
    ],
    "method added": ["class A: pass\ndef g(s): return 1\nA.g = g", "def f(): return A().g()"],
    "module call": ["import math\ndef f(): return math.floor(1)", f"math.floor({BOOM})"],
    "sweep": ["TOL = 1", READS, f"for TOL in (2, 3):\n  f()\n  {BOOM}"],
    "sweep by helper": ["TOL = 1", READS, "def go():\n  global TOL\n  TOL = 2\n  f()\ngo()"],
    "under try": [f"try:\n  import heavy, math\n  {BOOM}\n  {F}\n  f()\nexcept OSError:\n  raise"],
    "under if": [
        f"A = 0\nif A: {BOOM}\nelif not A:\n  {F}\n  explode(\n  1); b = 2\nelif {BOOM}: 0"
    ],
    "under with": [f"import contextlib\nwith contextlib.nullcontext():\n  {F}\n  {BOOM}"],
    "fallback": ["try:\n  import absent\n  TOL = 2\nexcept ImportError:\n  TOL = 1", READS],
    "optional jit": [
        "try:\n  from absent import j\nexcept ImportError:\n  j = lambda g: g\n@j\n" + F
    ],
    "main guard": [f"if __name__ == '__main__':\n  {F}\n  {BOOM}"],
    "star": ["def f(): return floor(1.5)", "from heavy import *\nfrom math import *"],
    "needless star": ["from heavy import *\ndef f(): return len([0])"],
    "star goes first": ["def exp(): return 1\ndef f(): return floor(exp())", "from math import *"],
    "submodule": ["import os.path, os.absent\ndef f(): return len(os.path.basename('a'))"],
    "writefile": [f"%%writefile lib.py\n{BOOM}\ndef g(): return 1", "from lib import g as f"],
    "only under timeit": ["def f(): pass", "%%timeit -n 1\n" + F],
    "unknown magic": [F, "%%skip_cell\ndef f(): return 2"],
    "only under an unknown magic": ["%%mine\n" + F],
    "timeit keeps nothing": ["TOL = 1", READS, "%%timeit\nTOL = 2\ndef f(): return 3"],
    "set in an experiment": [
        "def f(): return len(log) + 1",
        f"for a in {BOOM}:\n  log, b = [], 0\n  log.append(f())",
    ],
    "needless folder": [f"import os\nos.makedirs({BOOM})", F],
    "writefile alone": ["%%writefile lib.py\n" + F, "!python lib.py"],
}


@pytest.mark.parametrize("cells", GIVES_ONE.values(), ids=GIVES_ONE)
def test_untidy_notebook(cells):
    program = read(*cells)
    assert run(program).f() == 1
    definition = program.definitions["f"]
    assert not (definition.stub or definition.syntax_error or definition.data_globals)


def test_a_computed_setting_that_fails_leaves_the_plain_one():
    assert (
        run(read("TOL = 1", "TOL = float(open('/absent').read())", READS), may_fail=True).f() == 1
    )


def test_changes_to_modules_are_kept():
    program = read(
        "import numpy as np\nnp.float = float\nnp.seterr()", "def f(): return np.float(1)"
    )
    code = [statement.code for statement in program.statements]
    assert code[1] == "np.float = float"
    assert "np.seterr()" not in code


@pytest.mark.parametrize(
    "head", ["\n\n", "%%time\n!ls\n", "x = = 1\n\n", "\nx = !ls\n", "print 1\n\n"]
)
def test_tracebacks_give_the_cell_and_line(head):
    source = head + "if True:\n  x = [\n  1]\n  def f():\n    return 1 / 0"
    cells = [{"cell_type": "markdown", "source": "#"}, {"cell_type": "code", "source": source}]
    with pytest.raises(ZeroDivisionError) as caught:
        run(load({"a.ipynb": json.dumps({"cells": cells}).encode()}, ["f"])).f()
    frame = traceback.extract_tb(caught.tb)[-1]
    assert (frame.filename, frame.lineno) == ("cell 2", 7)


@pytest.mark.parametrize(
    "cells",
    [
        ["def f():\n  '''Doc'''\n  pass"],
        ["def f():\n  beta = ...\n  return beta"],
        ["def g(): raise NotImplementedError\nf = g"],
        ["def f(): ...", "from heavy import f", "import heavy\nf = heavy.Ridge()"],
    ],
)
def test_stubs(cells):
    definition = read(*cells).definitions["f"]
    assert definition.stub and not definition.imports


def test_a_leftover_raise_after_the_answer_is_no_stub():
    assert not read("def f():\n  return 1\n  raise NotImplementedError").definitions["f"].stub


@pytest.mark.parametrize(
    "later", ["import heavy\nf = heavy.Ridge(1)", "from heavy import *", "f = 3"]
)
def test_a_function_never_written_stays_missing(later):
    assert not hasattr(run(read(later)), "f")


def test_a_star_import_does_not_supply_a_graded_function():
    program = read("from math import *\ndef f(): return floor(1)", wanted=["f", "exp"])
    assert not hasattr(run(program), "exp")


def test_calls_and_needs_are_transitive():
    program = read(
        "K = 1\ndef g(): return K\ndef h(): return g()\ndef f(): return h()", wanted="fg"
    )
    assert program.definitions["f"].calls == ("g",)
    assert program.definitions["f"].needs == ("K", "g", "h")
    assert program.definitions["g"].calls == ()


@pytest.mark.parametrize(
    "source",
    [
        "import sklearn\ndef f(): return sklearn.linear_model.Lasso()",
        "from sklearn import linear_model as lm\nL = lm\ndef f(): return L.Lasso()",
        "from sklearn.linear_model import *\ndef f(): return Lasso()",
        "def f():\n  import sklearn.linear_model as m\n  return m.Lasso()",
        "from sklearn.linear_model import Lasso\nmodel = Lasso()\ndef f(): return model.fit()",
        "from lib import g\ndef f(): return g()",
        "import lib\ndef f(): return lib.g()",
    ],
)
def test_imports_are_resolved(source):
    lib = "from sklearn.linear_model import Lasso, Ridge\ndef g(): Lasso()\ndef h(): Ridge()"
    imports = read(source, files={"lib.py": lib}).definitions["f"].imports
    assert imports == ("sklearn.linear_model.Lasso",)


def test_comparisons_and_replaced_versions_are_not_delegation():
    program = read(
        "from sklearn.linear_model import Lasso\ndef f(): Lasso()", F, "Lasso().fit(f())"
    )
    assert program.definitions["f"].imports == ()


def test_data_globals_are_told_from_settings():
    program = read(
        """
        import numpy as np
        TOL, SEED = 1e-6, 0
        MAX_ITER = 100
        N = 1000
        D = 5
        rng = np.random.default_rng(SEED)
        A = rng.normal(size=(9, D))
        rows = len(A)
        n, p = A.shape
        order = list(range(p))
        tol = 1e-9 * n
        def f(): return TOL, SEED, MAX_ITER, N, rng, tol, D, A, rows, n, order, X_train
        """
    )
    assert program.definitions["f"].data_globals == ("A", "D", "X_train", "n", "order", "rows")


@pytest.mark.parametrize(
    ("source", "near"),
    [
        ("def LassoCD(): return 1", "LassoCD"),
        ("def laso_cd(): return 1", "laso_cd"),
        ("def my_lasso_cd_solver(): return 1", "my_lasso_cd_solver"),
        ("class A:\n  def lasso_cd(s): return 1", "A.lasso_cd"),
        ("def lasso_path(): return 1\ndef plot(): return 1", ""),
    ],
)
def test_near_miss(source, near):
    program = read(source, wanted=["lasso_cd", "lasso_path"])
    assert program.definitions["lasso_cd"].near_miss == near


@pytest.mark.parametrize(
    "cells",
    [
        ["def f(): pass", "\ndef f()\n  return 1"],
        ["def f(): return g()", "def g():\n  return (1"],
        ["def f(): return np.e", "\nimport numpy as np,"],
    ],
)
def test_a_syntax_error_in_needed_code_has_its_place(cells):
    program = read(*cells)
    definition = program.definitions["f"]
    assert definition.syntax_error.startswith("cell 2, line 2: ")
    assert not definition.stub and not definition.newer_python
    assert program.notes[0].matters


def test_newer_syntax_is_recognised():
    definition = read('def f(d): return f"{d["a"]}"').definitions["f"]
    assert definition.newer_python == (sys.version_info < (3, 12))
    assert not read('def f(d): return f"{d}').definitions["f"].newer_python


def test_notes_say_what_was_skipped_and_whether_it_mattered():
    program = read("!ls", F, "f = 3", "x = = 1", *["y = 2"] * 50)
    assert "Kept f from cell 2, line 1" in notes(program)
    assert "cell 4, line 1" in notes(program) and "never run (cell 1)" in notes(program)
    assert len(notes(program)) < 500 and not any(note.matters for note in program.notes)
    assert read(F, "def f(:").notes[0].matters


def test_none_is_below_every_number_in_python_2_only():
    source = """
    def f():
        largest, changes = None, [None, 2]
        for change in (-3.0, -1.0, -2.0):
            if len("é") and (change) > largest:
                largest = change
        return largest, changes[0] < 0 < changes[1 > largest], changes[0] is None
    """
    python2 = {"language_info": {"version": "2.7.11"}}
    assert run(read(source, **python2)).f() == (-1.0, True, True)
    with pytest.raises(TypeError):
        run(read(source)).f()
    plain = "def f(a=1): return a < 2"
    assert [statement.code for statement in read(plain, **python2).statements] == [plain]


def answers(program):
    """Of each reading but Run All, which needs the real runner."""
    others = [
        other.program for other in program.alternatives() if "every statement" not in other.phrase
    ]
    return [run(reading).f() for reading in (program, *others)]


G0, G1, G2 = (f"def g(): return {n}" for n in range(3))
CALLS = "def f(): return g()"


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([F, "def f(): return 2"], [2, 1]),
        (["TOL = 1", READS, "f()", "TOL = 2\nf()"], [2, 1]),
        (["TOL = 0", READS, "TOL = 1", "f()", "TOL = 2"], [2, 1, 0]),
        (["TOL = 1", READS, "TOL = [TOL]"], [[1], 1]),
        ([G0, CALLS, "f()", G1, "f()", G2], [2, 1, 0]),
        ([G1, "g()", G2, CALLS], [2, 1]),
        (["def g(): pass", G1, CALLS], [1]),
        ([G1, CALLS, G1], [1]),
    ],
)
def test_each_earlier_version_is_an_alternative(cells, expected):
    assert answers(read(*cells)) == expected


def test_a_variant_that_no_longer_fits_its_caller_gives_an_alternative():
    program = read(G1, CALLS, "def g(extra): return 2")
    assert [
        run(other.program).f()
        for other in program.alternatives()
        if "every statement" not in other.phrase
    ] == [1]
    assert notes(program) == "The g of cell 3, line 1 replaces that of cell 1, line 1."


COLAB = "# Commented out IPython magic to ensure Python compatibility.\n"


@pytest.mark.parametrize(
    "script",
    [
        f"get_ipython().run_cell_magic('time', '', '!ls\\n{READS}\\n{BOOM}')\nTOL = 1",
        f"get_ipython().run_line_magic('time', 'TOL = 1')\nx = = 1\n{READS}",
        f"{COLAB}# # quiet\n# %%capture\n# def f():\n# \n#     return 1\n\n# f = lambda: 2",
        f"{F}\n{COLAB}# %%timeit\n# def f(): return 2",
        f"{F}\n{COLAB}# %%bash\n# def f(): return 2",
    ],
)
def test_magics_in_exported_scripts(script):
    assert answers(read(files={"hw.py": script})) == [1]


def test_a_definition_under_a_magic_that_is_not_run_matters():
    program = read("%%script false\n" + F)
    assert "The f in cell 1 was not run" in notes(program)
    assert all(note.matters for note in program.notes)


def test_a_near_miss_of_what_the_adapter_needs_matters():
    first = read("class myLasso: pass", adapter="def f(): return MyLasso()").notes[0]
    assert first.matters and "needs MyLasso" in first.text and "is myLasso" in first.text


def test_the_solved_copy_beats_the_template_and_stray_files():
    files = {"solved.py": F, "junk.ipynb": "{", "other.py": "x = = 1", "__init__.py": ""}
    program = read("def f(): pass", files=files)
    assert (program.file, answers(program)) == ("solved.py", [1])
    assert "junk.ipynb" in notes(program)


def test_an_equal_rival_is_an_alternative_only_if_it_differs():
    assert answers(read(F, files={"copy.py": F})) == [1]
    assert answers(read("from lib import f", files={"lib.py": F})) == [1]
    rivals = {f"v{n}.py": f"def f(): return {n}" for n in range(2, 9)}
    assert answers(read(F, files=rivals)) == list(range(1, 9))


def test_main_can_be_named():
    files = {"a.py": F.encode(), "b.py": b"def f(): return 2"}
    assert answers(load(files, ["f"], main="b.py")) == [2]


def test_a_scripts_main_guard_is_off():
    script = (
        f"TOL = 1\ndef f(): return TOL or n\nif __name__ == '__main__':\n  TOL = 2\n  n = {BOOM}"
    )
    program = read(files={"hw.py": script})
    assert program.module != "__main__" and run(program).f() == 1
    assert program.definitions["f"].data_globals == ("n",)


def test_a_guard_that_holds_the_definitions_is_on():
    assert answers(read(files={"hw.py": f"if __name__ == '__main__':\n  {F}\n  {BOOM}"})) == [1]


LIB = f"""
import heavy
TOL = 1
C = {{}}
def g(): return C.get('t', TOL)
def configure(t):
    global TOL
    TOL = t
def plot(): heavy.plot()
{BOOM}
"""


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("from lib import g, plot\nplot()\ndef f(): return g()", 1),
        ("import lib\nlib.plot()\ndef f(): return lib.g()", 1),
        ("from src.lib import g as f", 1),
        ("from src import lib\ndef f(): return lib.g()", 1),
        ("from .lib import g\nf = g", 1),
        ("from lib import *\ndef f(): return g()", 1),
        ("%run src/lib.py\ndef f(): return g()", 1),
        ("def f():\n  from lib import g, configure\n  return g()", 1),
        ("import lib\nlib.TOL = 2\ndef f(): return lib.g()", 2),
        ("import lib\nfrom lib import g as f\nlib.configure(2)", 2),
        ("from lib import g as f, C\nC.update(t=2)", 2),
    ],
)
def test_siblings_are_loaded_by_statement(source, answer):
    program = read(source, files={"src/lib.py": LIB, "unused.py": BOOM})
    assert run(program).f() == answer
    assert "unused" not in program.siblings


def test_a_notebook_can_run_another():
    files = {"hw.ipynb": notebook("%run ./my-lib.ipynb", "def f(): return g()")}
    program = load(files | {"my-lib.ipynb": notebook(LIB)}, ["f"])
    assert run(program).f() == 1


def test_siblings_may_import_each_other():
    files = {"a.py": "from b import *\nK = 1", "b.py": "from a import *\nfrom math import *"}
    assert answers(read("from a import *\ndef f(): return floor(K)", files=files)) == [1]


def test_a_stray_file_does_not_hide_a_library():
    assert answers(read("import math\ndef f(): return math.floor(1)", files={"math.py": BOOM})) == [
        1
    ]


@pytest.mark.parametrize(
    ("own", "answer"),
    [({}, 1), ({"utils.py": "other = 5"}, 1), ({"utils.py": "def g(): return 2"}, 2)],
)
def test_course_modules_supply_what_the_student_lacks(own, answer):
    source = "from utils import g\ndef f(): return g()"
    assert answers(read(source, files=own, modules={"utils": "def g(): return 1"})) == [answer]


WRAPPER = "_theirs = f\ndef f(): return _theirs() + 10"


def test_an_adapter_wraps_or_defines():
    assert answers(read(F, "f = 3", adapter=WRAPPER)) == [11]
    assert answers(read("%run lib.py", files={"lib.py": F}, adapter=WRAPPER)) == [11]
    assert answers(read("class A:\n  k = 1", adapter="def f(): return A().k")) == [1]


def test_an_adapter_does_not_hide_what_is_missing():
    assert read("def f(): pass", adapter=WRAPPER).definitions["f"].stub
    assert read("def f(:", adapter=WRAPPER).definitions["f"].syntax_error
    missing = read("def F(): return 1", adapter=WRAPPER)
    assert not hasattr(run(missing), "f") and missing.definitions["f"].near_miss == "F"

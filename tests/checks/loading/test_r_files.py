"""Which statements of an R submission are loaded. Nothing here runs them."""

import json

import pytest

from lassocheck.checks.base.errors import Unreadable
from lassocheck.checks.inference.subjects import defined_in
from lassocheck.checks.loading.load import load
from lassocheck.checks.loading.r import parser
from lassocheck.checks.loading.r.trees import r_tree

F = "f <- function(x) g(x) + tol"
G = "g = function(x) x"


def program(source, name="work.R", **others):
    files = {name: source} | {key.replace("_", "."): text for key, text in others.items()}
    return load({path: text.encode() for path, text in files.items()}, ["f"])


def code(loaded):
    return [statement.code for statement in loaded.statements]


def chunk(source, header="r"):
    return f"Prose, with `r f(1)`.\n\n```{{{header}}}\n{source}\n```\n"


def notebook(*sources, language="R"):
    cells = [{"cell_type": "code", "source": source} for source in sources]
    return json.dumps({"cells": cells, "metadata": {"kernelspec": {"language": language}}})


def test_only_what_is_needed_is_loaded():
    around = [
        *("rm(list = ls())", "install.packages('pls')", "library(pls)", "x <- read.csv('a.csv')"),
        *("tol <- 1", "1e-6 -> tol", G, F, "for (tol in 1:9) print(f(x))", "tol <- f(x)"),
    ]
    assert code(program("\n".join(around))) == ["1e-6 -> tol", G, F]


def test_a_package_is_loaded_for_a_name_that_nothing_else_explains():
    source = "suppressMessages(library(MASS))\nf <- function(x) ginv(x)"
    assert code(program(source)) == source.split("\n")


@pytest.mark.parametrize(
    "use",
    ["do.call('g', list(x))", "sapply(x, g)", "x |> g()", "{ h <- function(k = g) k(x); h() }"],
)
def test_a_helper_is_found_however_it_is_named(use):
    assert G in code(program(f"{G}\nf <- function(x) {use}"))


def test_a_local_variable_hides_data_only_once_it_is_set():
    data = "y <- rnorm(9); n <- 9; c <- read.csv('a.csv')\n"
    loaded = program(data + "f <- function(x) { n <- length(y); y <- 0; c(x / n) }")
    assert loaded.definitions["f"].data_globals == ("y",)
    assert code(loaded)[:-1] == ["y <- rnorm(9)"]


@pytest.mark.parametrize(
    ("name", "source", "place", "line"),
    [
        ("a.Rmd", chunk("1 +") + chunk(F, "r solver, echo=TRUE"), "a.Rmd", 9),
        ("a.qmd", "\ufeff" + chunk(f"#| label: f\n{F}").replace("\n", "\r\n"), "a.qmd", 5),
        ("a.Rmd", chunk(F) + chunk("f <- function(x) 0", "r, eval = FALSE"), "a.Rmd", 4),
        ("a.Rmd", chunk("import os", "python") + chunk(F), "a.Rmd", 9),
        ("a.R", chunk(F), "a.R", 4),
        ("a.r", f"# λ ≥ 0\n\ts <- 'é';\u00a0{F}", "a.r", 2),
        ("a.ipynb", notebook("plot(1)", f"\n{F}"), "cell 2", 2),
        ("a.ipynb", notebook("import os", f"%%R -i x\n{F}", language="python"), "cell 2", 2),
    ],
)
def test_each_kind_of_file_gives_the_statement_and_its_line(name, source, place, line):
    [statement] = program(source, name).statements
    assert (statement.code, statement.place, statement.line) == (F, place, line)


def test_python_in_quarto_is_read_as_python():
    loaded = program(chunk("plot(1)") + chunk("def f(x):\n    return x", "python"), "a.qmd")
    assert (loaded.language, loaded.statements[-1].line) == ("Python", 9)


@pytest.mark.parametrize(
    "broken", ["plot(x", "x <- 5 5", "h <- function(x) {\n  if (x) {\n}", "}", "s <- '\\q'", "“x”"]
)
def test_a_syntax_error_costs_only_its_statement(broken):
    loaded = program(f"{G}\n{broken}\n{F}")
    assert code(loaded) == [G, F]
    assert "syntax error" in loaded.notes[0].text


def test_a_syntax_error_in_the_function_has_its_line():
    definition = program(f"{G}\nf <- function(x) {{\n  x +* 1\n}}\n").definitions["f"]
    assert (definition.syntax_error, definition.broken.line) == (
        "work.R, line 3: unexpected '*'",
        2,
    )


def test_the_last_version_counts_and_an_earlier_one_is_an_alternative():
    loaded = program(f"f <- function(x) 1\n{F}\nf <- function(x) {{\n  # YOUR CODE\n}}")
    assert code(loaded) == [F]
    assert ["f <- function(x) 1"] in [code(each.program) for each in loaded.alternatives()]
    assert program("f <- function(x) {}").definitions["f"].stub


def test_another_file_supplies_a_helper():
    assert code(program(f"source('C:/me/utils.R')\n{F}", utils_R=G)) == [G, F]


def test_the_language_that_defines_the_function_is_graded():
    assert program(F, plots_py="import os").language == "R"
    assert program("plot(1)", work_py="def f(x): return x").language == "Python"
    both = program(F, work_py="def f(x): return x")
    assert [each.program.language for each in both.alternatives()][-1] == "R"


def test_a_damaged_file_beside_a_stray_script_is_not_a_zero():
    with pytest.raises(Unreadable, match="not valid JSON"):
        program("plot(1)", work_ipynb="{")


def test_every_form_of_the_language_has_a_tree():
    source = r"""
    `my f` <- function(x, ..., k = c(1L, 2i), z) { x@a$"b"[[1]][, -2] <- NULL; names(x)[2] = NA; }
    switch(x, a = , "b" = ~ y, NULL = ?help); repeat break; while (!T) next; (\(x) -x)(0x1F)
    r"(a\b)" -> s; 1 ->> t; a = b = if (x) 1; x[i := 2]; base:::`c`(); x$f(1)(2); y ~ . %in% z
    for (i in 1:2) { ; }; f(function(x) for (i in x) x <<- i, {1; 2}); "g" <- function() 1; f() <- 1
    """
    assert len(r_tree(source).body) == 16
    assert program(source).definitions["f"].needs == ()


@pytest.mark.parametrize(
    "later", ["f <- lm(y ~ x)", "g <- crossprod(x); g <- round(g)", "g <- sapply(x, function(i) i)"]
)
def test_a_result_does_not_replace_a_function_of_its_name(later):
    assert code(program(f"{G}\n{F}\n{later}")) == [G, F]
    assert code(program(f"{G}\n{F}\nf <- Vectorize(f)\n{later}"))[-1] == "f <- Vectorize(f)"


@pytest.mark.parametrize(
    ("later", "replaces"),
    [
        ("h <- function(x) 2\nf <- compiler::cmpfun(h)", True),
        ("make <- function(k) function(x) k\nf <- make(2)", True),
        ("make <- function(k) { return(function(x) k) }\nf <- make(2)", True),
        ("make <- function(k) { h <- function(x) k; h }\nf <- make(2)", True),
        ("fit <- lm(y ~ x)\nf <- fit", False),
        ("h <- function(b) b^2\nf <- optim(1, h)$par", False),
        ("cv <- function(l) sapply(l, function(a) a)\nf <- cv(1:3)", False),
    ],
)
def test_only_what_may_be_a_function_replaces_one(later, replaces):
    assert (F not in code(program(f"{G}\n{F}\n{later}"))) == replaces


@pytest.mark.parametrize(
    "idle", [chunk("source('a.R')", "r, eval=FALSE"), chunk("h <- function() source('a.R')")]
)
def test_a_source_that_never_runs_replaces_nothing(idle):
    loaded = program(chunk(f"tol <- 1\n{G}\n{F}") + idle, "work.Rmd", a_R="tol <- 10")
    assert code(loaded) == ["tol <- 1", G, F]
    assert ["tol <- 10"] in [code(o.program)[-1:] for o in loaded.alternatives()]


def test_a_setting_under_a_condition_is_another_reading():
    loaded = program(f"tol <- 10\nif (TRUE) {{\ntol <- 1\n{G}\n{F}\nf(1)\n}}")
    assert ["tol <- 1", G, F] in [code(other.program) for other in loaded.alternatives()]


RUNS = ["def g(x): return x", "def f(x): return g(x)"]


def shown(source, option="#| eval: false"):
    return chunk(f"{option}\n{source}", "python")


@pytest.mark.parametrize("run", ["def f(x): pass", "def f(x): return None", "def g(x): return x"])
def test_python_that_is_only_shown_is_graded_where_nothing_runs(run):
    loaded = program(chunk(run, "python") + shown("def f(x): return 7"), "work.qmd")
    assert code(loaded) == ["def f(x): return 7"]


@pytest.mark.parametrize("option", ["#| eval: false", "# | eval: False"])
@pytest.mark.parametrize(
    "text",
    [
        "def g(x): return 0\ndef f(x): return 0",
        "    for each j:\n        update b_j",
        'text = """never closed',
        "print x",
    ],
)
def test_a_chunk_that_is_only_shown_changes_nothing_that_runs(text, option):
    source = shown(text, option).join(["", *(chunk(each, "python") for each in RUNS), ""])
    loaded = program(source, "work.qmd")
    assert code(loaded) == RUNS
    assert [source.splitlines()[each.line - 1] for each in loaded.statements] == RUNS


@pytest.mark.parametrize("run", ["def f(x): return 0", "def f(x) return x"])
@pytest.mark.parametrize("apart", [False, True])
def test_a_shown_version_needs_a_persons_approval(run, apart):
    better = shown("def f(x): return 7")
    loaded = (
        program(better, "a.qmd", solver_py=run)
        if apart
        else program(chunk(run, "python") + better, "a.qmd")
    )
    assert "return 7" not in str(code(loaded))
    readings = [o for o in loaded.alternatives() if "return 7" in str(code(o.program))]
    assert readings
    assert not any(other.counts for other in readings)


def test_shown_r_replaces_neither_rs_own_functions_nor_running_python():
    own = "f <- function(x) scale(x)"
    assert code(program(chunk(own) + chunk("scale <- function(x) 0", "r eval=F"), "a.Rmd")) == [own]
    loaded = program(chunk("def f(x): return 0", "python") + chunk(F, "r, eval=FALSE"), "a.qmd")
    assert loaded.language == "Python"
    assert [o.counts for o in loaded.alternatives() if o.program.language == "R"] == [False]


@pytest.mark.parametrize(
    "start",
    [
        "---\ntitle: a\nexecute:\n  eval: false\n---\n",
        chunk("knitr::opts_chunk$set(fig.dim = c(1, 2),\n  eval = FALSE)", "r setup"),
    ],
)
@pytest.mark.parametrize("forced", [chunk(F, "r, eval=TRUE"), chunk(f"#| eval: true\n{F}")])
def test_a_document_sets_whether_its_chunks_run(start, forced):
    assert code(program(start + forced + chunk("f <- function(x) 7"), "a.Rmd")) == [F]


@pytest.mark.parametrize(
    "start", ["# opts_chunk$set(eval = FALSE)", "opts_chunk$set(echo = FALSE)\nh(eval = FALSE)"]
)
def test_other_settings_leave_chunks_running(start):
    source = chunk(start) + chunk(F, "r, eval=TRUE") + chunk("f <- function(x) 7")
    assert code(program(source, "a.Rmd")) == ["f <- function(x) 7"]


@pytest.mark.parametrize(
    "step", [chunk("x <- 1", "r step, eval=FALSE"), chunk("#| label: step\nx <- 1", "r eval=F")]
)
def test_a_reference_stands_for_its_chunk(step):
    [function] = code(program(step + chunk("f <- function() {\n  <<step>>\n  x\n}"), "a.Rmd"))
    assert function.endswith("\n  x <- 1\n  x\n}")


@pytest.mark.parametrize(
    "header", ["r help-1", "r ref.label='help-1'", "r ref.label=c('a','help-1')"]
)
def test_a_shown_chunk_runs_if_another_reuses_it(header):
    source = chunk(G, "r help-1, eval=FALSE") + chunk("", header) + chunk(F)
    assert code(program(source, "a.Rmd")) == [G, F]


def test_references_cannot_loop_or_multiply_without_end():
    assert code(program(chunk(f"<<a>>\n{F}", "r a"), "a.Rmd")) == [F]
    doubling = "".join(chunk(f"<<c{n + 1}>>\n<<c{n + 1}>>", f"r c{n}") for n in range(40))
    with pytest.raises(Unreadable, match="reused chunks"):
        program(doubling, "a.Rmd")


@pytest.mark.parametrize(("fence", "source"), [("python", "def f(x): return x"), ("r", F)])
def test_plain_blocks_are_read_where_there_is_no_chunk(fence, source):
    assert code(program(f"It's here:\n```{fence}\n{source}\n```\n", "a.qmd")) == [source]


def test_a_syntax_error_in_a_chunk_has_its_line_in_the_file():
    source = chunk("import os", "python") + chunk("a = 1\ndef f(x) return x", "python")
    line = source.splitlines().index("def f(x) return x") + 1
    assert program(source, "a.qmd").definitions["f"].broken_line == line


@pytest.mark.parametrize(
    ("python", "name"),
    [("def fit(x): return None", "f"), ("def fit(x):\n  for _ in x: pass", "fit")],
)
def test_pytest_takes_the_language_that_has_real_functions(tmp_path, python, name):
    (tmp_path / "a.qmd").write_text(chunk(F) + chunk(python, "python"), encoding="utf-8")
    assert defined_in(tmp_path / "a.qmd") == [name]


def test_a_parser_that_hangs_is_replaced(monkeypatch):
    hung = parser.system_r()
    with monkeypatch.context() as patch:
        patch.setattr(parser, "_PATIENCE_SECONDS", 0.01)
        assert hung.ask("check\n2\n") == []  # it waits for lines that never come
    with pytest.raises(Unreadable, match="parser stopped"):
        program(F)
    assert code(program(F)) == [F]


@pytest.mark.parametrize(
    ("r", "python", "language"),
    [
        (F, "def f(x):\n    pass  # a long comment on what to write here", "R"),
        (
            "f <- function(x) {\n  # a long comment on what to write\n}",
            "def f(x): return x",
            "Python",
        ),
        ("f <- Vectorize(abs)", "import os", "R"),
    ],
)
def test_a_placeholder_does_not_choose_the_language(r, python, language):
    assert program(chunk(r) + chunk(python, "python"), "a.qmd").language == language
    assert program(r, starter_py=python).language == language
    assert program(notebook(python, f"%%R\n{r}", language="python"), "a.ipynb").language == language


def test_a_dotted_name_is_found_beside_python():
    files = {"a.R": b"my.fit <- function(x) x", "plots.py": b"import os"}
    assert load(files, ["my_fit"]).language == "R"


@pytest.mark.parametrize(("used", "other"), [("a", "z"), ("z", "a")])
def test_a_sourced_file_runs_in_its_place_and_others_override_nothing(used, other):
    others = {f"{used}_R": "tol <- 1", f"{other}_R": "tol <- 10"}
    assert code(program(f"tol <- 5\nsource('{used}.R')\n{F}", **others)) == ["tol <- 1", F]


@pytest.mark.parametrize("after", ["f <-\n  function(x) tol", "tol <- 1\nf <- function(x) tol"])
def test_an_unclosed_bracket_spares_the_next_statement(after):
    assert "\n".join(code(program(f"plot(x, y\n{after}"))) == after


def test_a_function_in_a_block_that_tries_it_is_found():
    assert code(program(f"if (TRUE) {{\n{F}\nprint(f(1))\n}}")) == [F]


def test_a_function_is_told_from_data_and_from_a_library_of_its_name():
    source = "sum <- read.csv('a')\nf <- function(x) { lars <- abs; apply(lars(x), 2, sum) }"
    definition = program(source).definitions["f"]
    assert definition.data_globals == ()
    assert "lars" not in definition.imports


@pytest.mark.parametrize(
    ("source", "limit"),
    [("2;" * 40_000, "lines in all"), ("a b\n" * 9000, "characters parsed")],
    ids=["statements", "errors"],
)
def test_the_work_of_reading_is_bounded(source, limit, monkeypatch):
    monkeypatch.setattr("lassocheck.checks.loading.r.readings._MOST_PARSED", 200_000)
    with pytest.raises(Unreadable, match=limit):
        program(source)


def test_an_r_helper_does_not_hide_a_notebooks_python(tmp_path):
    path = tmp_path / "work.ipynb"
    path.write_text(notebook("def f(x): return x", f"%%R\n{G}", language="python"))
    assert defined_in(path) == ["f"]


@pytest.mark.parametrize(
    "start",
    [
        "---\nexecute:\n#  eval: false\n  echo: true # eval: false\n---\n",
        "---\nparams:\n  eval: false\n---\n",
        chunk("knitr::opts_chunk$set(echo = TRUE # , eval = FALSE\n)"),
    ],
)
def test_a_comment_or_another_setting_switches_no_chunk_off(start):
    source = start + chunk(F) + chunk("f <- function(x) 7", "r, eval=FALSE")
    assert code(program(source, "a.Rmd")) == [F]


def test_one_reading_leaves_rs_own_functions_as_they_are():
    own = "f <- function(x) scale(x)"
    loaded = program(chunk(own, "r eval=F") + chunk("scale <- function(x) 0", "r eval=F"), "a.Rmd")
    assert [own] in [code(other.program) for other in loaded.alternatives()]


@pytest.mark.parametrize("header", ['r, fig.cap="Problem #2", eval=FALSE', "r Part #1, eval=F"])
def test_a_hash_in_a_header_hides_no_option(header):
    assert code(program(chunk(F) + chunk("f <- function(x) 7", header), "a.Rmd")) == [F]

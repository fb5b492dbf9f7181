PYTHON ?= python3
BIN := .venv/bin
PIP := -m pip install --quiet
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

.PHONY: report lab test slow lint reports long site bench bench-molecules moses

# The main job on the built-in example. Needs neither torch nor a download of data.
report: .venv/.base
	$(BIN)/mmdlab evaluate --out out

lab: .venv/.base
	$(BIN)/python $(PIP) -e ".[lab]"
	$(BIN)/jupyter lab notebooks

# nbval runs each notebook, whose assertions carry tolerances. It compares text only in cells tagged nbval-check-output.
test: lint
	MMDLAB_CACHE=$(CURDIR)/build/test-cache $(ONE_THREAD) $(BIN)/pytest -q -n 2 --dist loadfile -m "not slow" --nbval-lax --nbval-current-env --nbval-cell-timeout 900 tests notebooks/*.ipynb

# The long simulations and the notebooks on other inputs, which `make test` leaves out.
slow: .venv/.dev
	$(ONE_THREAD) $(BIN)/pytest -q -n 2 -m slow tests

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry mmdlab notebooks

# Runs the suite with its defaults, and refreshes the outputs in notebooks/ and the reports that have no longer run.
LONG_RUNS := $(patsubst notebooks/parameters/%.yaml,%.html,$(wildcard notebooks/parameters/*.yaml))
reports: .venv/.dev
	rm -rf build/reports && mkdir -p build/reports
	cp reports/findings.html reports/benchmark.html build/reports # a report links to those beside it
	$(BIN)/mmdlab run --out build/reports
	cp build/reports/*.ipynb notebooks/
	cd build/reports && rm $(LONG_RUNS) && cp *.html ../../reports/
	$(MAKE) site

# The long run behind one report, as in `make long NOTEBOOK=09_learned_or_random`. If stopped, it resumes.
long: .venv/.dev
	rm -rf build/long && mkdir -p build/long && cp reports/*.html build/long && rm -f build/long/$(NOTEBOOK).html
	$(BIN)/mmdlab run $(NOTEBOOK) -f notebooks/parameters/$(NOTEBOOK).yaml --out build/long
	cp build/long/$(NOTEBOOK).html reports/
	$(MAKE) site

# The index of reports/, and its copy of the findings.
site: .venv/.dev
	$(BIN)/python -m mmdlab.report.site reports docs/findings.md

# The peer needs a GPL-3 library, so it lives in an environment of its own. PROTEINS and LARGE_PROTEIN are optional
# files, and DATA is an optional folder laid out as MMDLAB_TEST_DATA. Release 0.1.0 comes from the repository's history.
bench: .venv-bench/.installed
	rm -rf build/bench && mkdir -p build/bench && cp reports/*.html build/bench
	rm -rf build/earlier && mkdir -p build/earlier && git archive d526550 mmdlab notebooks | tar -x -C build/earlier
	.venv-bench/bin/mmdlab run notebooks/benchmark/benchmark.ipynb -p proteins "$(PROTEINS)" -p data "$(DATA)" \
		-p large_protein "$(LARGE_PROTEIN)" -p earlier "$(CURDIR)/build/earlier" --out build/bench
	cp build/bench/benchmark.html reports/
	.venv-bench/bin/jupyter nbconvert build/bench/benchmark.ipynb --to notebook --output-dir notebooks/benchmark \
		--TagRemovePreprocessor.enabled True --TagRemovePreprocessor.remove_cell_tags injected-parameters

bench-molecules: .venv-bench/.installed
	rm -rf build/bench && mkdir -p build/bench && cp reports/*.html build/bench
	.venv-bench/bin/mmdlab run notebooks/benchmark/molecules.ipynb -p molecules "$(ZINC)" --out build/bench
	cp build/bench/molecules.html reports/
	.venv-bench/bin/jupyter nbconvert build/bench/molecules.ipynb --to notebook --output-dir notebooks/benchmark \
		--TagRemovePreprocessor.enabled True --TagRemovePreprocessor.remove_cell_tags injected-parameters

# An evaluation at the size of MOSES, under two protocols, against release d526550. SHARE=0.1 is a tenth of it. It resumes.
SHARE ?= 1
MOSES := build/moses/molsets-0.3.1-py3-none-any.whl
moses: .venv/.dev
	test -f $(MOSES) || $(BIN)/python -m pip download --quiet --no-deps --only-binary :all: -d build/moses molsets==0.3.1
	test -d build/moses/d526550/mmdlab || git archive --prefix=d526550/ d526550 mmdlab | tar -x -C build/moses
	$(BIN)/python notebooks/benchmark/moses.py ratios $(MOSES) build/moses/d526550 --share $(SHARE)

.venv/.base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python $(PIP) -e .
	touch $@

.venv/.dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python $(PIP) -e ".[dev]"
	touch $@ .venv/.base

.venv-bench/.installed: pyproject.toml
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python $(PIP) -e ".[chem]" torch==2.13.0 polygraph-benchmark==1.1.0 eden-kernel==0.3.1350
	touch $@

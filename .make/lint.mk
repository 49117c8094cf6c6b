# Layout and static checks.

.PHONY: format lint lint-format lint-tidy lint-layers lint-python lint-shell

C_FILES := $(shell find include lib src tests examples -name '*.[ch]' -o -name '*.[ch]pp')
SHELL_FILES = .ci/run $(shell find .ci .make tests examples -name '*.sh')
TYPED_PYTHON = $(shell find . -name '*.py' -not -path './tests/*' -not -path './build/*')

format: ## lay out the C and C++ files
	@clang-format-$(LLVM) -i $(C_FILES)

lint: lint-format lint-layers lint-python lint-shell lint-tidy ## all static checks; one file: tidy/FILE

lint-format:
	@clang-format-$(LLVM) --dry-run --Werror $(C_FILES)

lint-layers:
	@awk -f tests/checks/layers.awk $(filter lib/% src/%,$(C_FILES))

lint-python: $(TOOLS)/bin
	$(TOOLS)/bin/ruff check
	$(TOOLS)/bin/ruff format --check
	$(TOOLS)/bin/mypy --config-file .mypy.ini $(TYPED_PYTHON)

lint-shell:
	@shellcheck $(SHELL_FILES)

lint-tidy: $(addprefix tidy/,$(filter %.c %.cpp,$(C_FILES)))

TIDY_FLAGS = $(BASE_FLAGS) $(LIB_FLAGS) $(TEST_FLAGS) -Wno-double-promotion
tidy/%.cpp tidy/%.hpp: TIDY_FLAGS = $(CXX_FLAGS)
tidy/tests/mpi/% tidy/examples/mpi/% tidy/tests/bench/%: TIDY_FLAGS += $(MPI_FLAGS)
tidy/tests/checks/%: TIDY_FLAGS += -Iexamples
tidy/tests/fuzz/%: TIDY_FLAGS += -DFUZZ_NAME='"name"' -Wno-missing-prototypes

# The analyzer cannot exhaust the paths of numerical loops, so it spends whatever it is allowed.
ANALYZER_BUDGET := -Xclang -analyzer-config -Xclang max-nodes=75000

# Without carets, clang does not count aloud the warnings that it hides in system headers.
tidy/%: %
	@clang-tidy-$(LLVM) --quiet $< -- $(TIDY_FLAGS) $(ANALYZER_BUDGET) -fno-caret-diagnostics

# The Debian packages that each target needs. `make deps GOAL...` installs those of its goals.

PACKAGES := gcc libc6-dev binutils pkg-config libblis-serial-dev librandom123-dev libxxhash-dev \
    libjansson-dev libcsv-dev zlib1g-dev
PACKAGES_test := check g++ locales gnuplot-nox
PACKAGES_demo := dataset-fashion-mnist gnuplot-nox
PACKAGES_examples := g++
PACKAGES_test-cpp := g++
PACKAGES_test-ffi := python3-numpy $(if $(shell command -v rustc),,rustc)
PACKAGES_test-mpi := libopenmpi-dev openmpi-bin
PACKAGES_test-readme := g++
PACKAGES_test-linking := g++ libopenblas0-pthread
PACKAGES_bench := $(PACKAGES_demo) $(PACKAGES_test-mpi) liblbfgs-dev libfann-dev liblinear-tools
PACKAGES_fuzz := clang-$(LLVM) libclang-rt-$(LLVM)-dev
PACKAGES_format := clang-format-$(LLVM)
PACKAGES_lint := $(PACKAGES_format) clang-tidy-$(LLVM) shellcheck check g++ libopenmpi-dev \
    liblbfgs-dev libfann-dev
PACKAGES_coverage := $(PACKAGES_test)
PACKAGES_abi := abigail-tools
PACKAGES_abi-baseline := abigail-tools
PACKAGES_dist := git
PACKAGES_deb := dpkg-dev

DEPS_FOR ?= $(or $(filter-out deps,$(MAKECMDGOALS)),test demo)
INSTALL_PACKAGES = sh .make/packages.sh \
    $(sort $(PACKAGES) $(foreach goal,$(DEPS_FOR),$(PACKAGES_$(goal))))

# They are installed while this file is read, because the rest of the Makefile looks for the
# compiler and BLIS as it is read, and then builds all goals at once. `make -n` installs nothing.
ifneq ($(filter deps,$(MAKECMDGOALS)),)
ifeq ($(findstring n,$(firstword -$(MAKEFLAGS))),)
$(shell $(INSTALL_PACKAGES) >&2)
ifneq ($(.SHELLSTATUS),0)
$(error the packages could not be installed)
endif
endif
endif

# A folder whose bin/ holds the checkers that Debian lacks or has too old.
TOOLS ?= $(BUILD)/tools
$(TOOLS)/bin:
	micromamba create -q -y -p $(abspath $(TOOLS)) -c conda-forge ruff mypy numpy gcovr

.PHONY: deps
deps: ## install the Debian packages that the other goals lack; alone, those of test and demo
	@: $(INSTALL_PACKAGES)

# `make help` lists the targets. All output goes to $(BUILD).

VERSION := 1.0.0
SONAME := libgdn.so.1
LLVM := 22

BUILD ?= build
CFLAGS ?= -O3 -g
CXXFLAGS ?= -O1 -g
OBJCOPY ?= objcopy
SANITIZE ?=
CORES := $(shell nproc)
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(CORES) --no-print-directory
endif

.DEFAULT_GOAL := all
include .make/deps.mk

TRIPLET := $(shell $(CC) -dumpmachine)
MULTIARCH := $(firstword $(subst -, ,$(TRIPLET)))-linux-gnu
CLANG := $(findstring clang,$(shell $(CC) --version))

CC_VERSION := $(firstword $(subst ., ,$(shell $(CC) -dumpversion)))
ifneq ($(shell test 0$(CC_VERSION) -ge $(if $(CLANG),$(LLVM),16) && echo recent),recent)
$(error gdn needs GCC 16 or Clang $(LLVM), but $(CC) is version $(CC_VERSION). Name another with CC=)
endif

# Debian's plain -lblis may be the OpenMP build, so its serial one is taken by path.
BLIS_INCLUDE ?= $(or $(wildcard /usr/include/$(MULTIARCH)/blis-serial),\
    $(shell pkg-config --variable=includedir blis 2>/dev/null)/blis)
BLIS_ARCHIVE ?= $(or $(wildcard /usr/lib/$(MULTIARCH)/blis-serial/libblis.a),\
    $(shell pkg-config --variable=libdir blis 2>/dev/null)/libblis.a)

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wvla -Wformat=2 -Wundef \
    -Wno-missing-field-initializers $(if $(WERROR),-Werror)
# gcc's -Wdouble-promotion finds float32 arithmetic that slips into double; clang's hits any widening.
# clang also warns when a sanitizer's checks keep a loop from being vectorised.
LIB_WARNINGS := $(if $(CLANG),$(if $(SANITIZE),-Wno-pass-failed),-Wdouble-promotion)
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -DGDN_SANITIZED)
BASE_FLAGS := -std=c23 -D_GNU_SOURCE -Iinclude $(WARNINGS) -Wmissing-prototypes
CXX_FLAGS := -std=c++23 -Iinclude $(WARNINGS) -Wold-style-cast -Wnon-virtual-dtor -Wcast-qual
LIB_FLAGS := -Ilib -isystem $(BLIS_INCLUDE) -DGDN_VERSION='"$(VERSION)"' -fPIC -fvisibility=hidden \
    -fno-math-errno -fno-trapping-math -ffp-contract=off $(LIB_WARNINGS)
TEST_FLAGS := -Ilib -Isrc -Itests -DBUILD_DIRECTORY='"$(BUILD)"'
COMPILE = $(CC) $(BASE_FLAGS) $(SANITIZERS) $(CPPFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(SANITIZERS) $(CFLAGS) $(LDFLAGS)
# Relaxing, ld 2.40 turns some `push` instructions of conda-forge's BLIS into `call`.
NO_RELAX := -Wl,--no-relax
LIBS := -ljansson -lm -pthread $(if $(findstring blis-serial,$(BLIS_ARCHIVE)),,$(NO_RELAX))
COMMAND_LIBS := -lcsv -lz

# A kernel source is compiled once for each precision and instruction set.
WIDEST ?= $(if $(filter x86_64-%,$(TRIPLET)),avx512,baseline)
ISAS_UP_TO_baseline := baseline
ISAS_UP_TO_avx2 := baseline avx2
ISAS_UP_TO_avx512 := baseline avx2 avx512
ISAS := $(or $(ISAS_UP_TO_$(WIDEST)),$(error WIDEST must be baseline, avx2 or avx512))
BASE_FLAGS += -DGDN_ISAS_BUILT=$(words $(ISAS))
ISA_FLAGS_avx2 := -mavx2 -mfma
ISA_FLAGS_avx512 := -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma -mprefer-vector-width=512
VARIANTS := $(foreach bits,32 64,$(ISAS:%=f$(bits)_%))

KERNEL_SOURCES := $(wildcard lib/*/*_kernel.c lib/optimize/rules/*.c)
PLAIN_SOURCES := $(filter-out $(KERNEL_SOURCES),$(wildcard lib/*.c lib/*/*.c))
LIB_OBJECTS := $(patsubst %/blis.o,%/blis.linked.o,$(PLAIN_SOURCES:%.c=$(BUILD)/obj/%.o)) \
    $(foreach variant,$(VARIANTS),$(KERNEL_SOURCES:%.c=$(BUILD)/obj/%.$(variant).o))
COMMAND_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard src/*.c src/*/*.c))
EXAMPLES := $(addprefix $(BUILD)/,$(basename $(wildcard examples/*.c examples/*.cpp)))
BENCH_PROGRAMS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/bench/*.c))

# Programs in a folder of $(BUILD) use the shared library beside that folder.
USE_SHARED := -L$(BUILD) -lgdn -Wl,-rpath,'$$ORIGIN/..' -lm

.PHONY: all help examples demo bench clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/libgdn.so $(BUILD)/libgdn.a $(BUILD)/gdn ## the libraries and the command

help: ## this list
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile .make/*.mk | expand -t 16

$(BUILD)/obj/lib/%.o: lib/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(LIB_FLAGS) -c $< -o $@

define variant_rule
$(BUILD)/obj/lib/%.f$(1)_$(2).o: lib/%.c
	@mkdir -p $$(@D)
	$$(COMPILE) $$(LIB_FLAGS) $(ISA_FLAGS_$(2)) -DGDN_BITS=$(1) -DGDN_SUFFIX=f$(1)_$(2) -c $$< -o $$@
endef
$(foreach bits,32 64,$(foreach isa,$(ISAS),$(eval $(call variant_rule,$(bits),$(isa)))))

# BLIS is linked into our one file that calls it, and its symbols made local, so that its dgemm_
# cannot displace the host program's BLAS.
$(BUILD)/obj/%.linked.o: $(BUILD)/obj/%.o
	$(CC) -r -nostdlib $< $(BLIS_ARCHIVE) -o $@
	$(OBJCOPY) -w --keep-global-symbol='gdn_*' $@

$(BUILD)/obj/tests/%.o: tests/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(TEST_FLAGS) $(if $(filter bench/%,$*),,-O1) -c $< -o $@

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -Isrc -c $< -o $@

$(BUILD)/libgdn.a: $(LIB_OBJECTS)
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/libgdn.so: $(LIB_OBJECTS) lib/gdn.map
	@$(LINK) -shared -Wl,-soname,$(SONAME) -Wl,--version-script,lib/gdn.map $(LIB_OBJECTS) $(LIBS) \
	    -o $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

$(BUILD)/gdn: $(COMMAND_OBJECTS) $(BUILD)/libgdn.a
	@$(LINK) $^ $(COMMAND_LIBS) $(LIBS) -o $@

$(BUILD)/examples/%: $(BUILD)/obj/examples/%.o $(BUILD)/libgdn.so
	@mkdir -p $(@D)
	$(LINK) $< $(USE_SHARED) -o $@

define build_cpp_program
@mkdir -p $(@D)
$(CXX) $(CXX_FLAGS) $(SANITIZERS) $(CPPFLAGS) $(CXXFLAGS) $(LDFLAGS) $< $(USE_SHARED) -pthread -o $@
endef

$(BUILD)/examples/%: examples/%.cpp $(wildcard include/gdn/*) $(BUILD)/libgdn.so
	$(build_cpp_program)

# An example that has a script beside it is run by that script.
examples: $(EXAMPLES) $(BUILD)/gdn ## build and run every example; each checks its own result
	@set -e; for example in $(EXAMPLES); do echo "== $$example"; script=examples/$${example##*/}.sh; \
	    if [ -e $$script ]; then GDN_BUILD=$(BUILD) bash $$script; else $$example; fi; done

demo: all ## train on Fashion-MNIST and measure its noise
	@GDN_BUILD=$(BUILD) bash examples/demo/demo.sh

# A benchmark program names the peers that it links in a comment: /* link: -llbfgs */
$(BUILD)/bench/%: $(BUILD)/obj/tests/bench/%.o $(BUILD)/libgdn.so
	@mkdir -p $(@D)
	$(LINK) $< $(USE_SHARED) $$(sed -n 's|^/\* link: \(.*\) \*/$$|\1|p' tests/bench/$*.c) -o $@

# The readers belong to the command, so the program that times them links its objects.
$(BUILD)/bench/reading: $(BUILD)/obj/tests/bench/reading.o $(BUILD)/libgdn.a \
    $(filter $(BUILD)/obj/src/read/%,$(COMMAND_OBJECTS))
	@mkdir -p $(@D)
	$(LINK) $(filter %.o,$^) $(BUILD)/libgdn.a $(COMMAND_LIBS) $(LIBS) -o $@

$(BUILD)/obj/tests/bench/ranks_cost.o: TEST_FLAGS += $(MPI_FLAGS)

PEERS ?= $(BUILD)/peers
$(PEERS)/bin/python:
	micromamba create -y -p $(abspath $(PEERS)) -c conda-forge --file tests/bench/peers.txt

bench: all $(BENCH_PROGRAMS) $(PEERS)/bin/python ## time gdn beside its peers; ONLY=word picks some
	GDN_BUILD=$(BUILD) GDN_MPIRUN='$(MPIRUN)' $(PEERS)/bin/python tests/bench/run.py $(ONLY)

clean: ## remove what was built
	rm -rf $(BUILD)

include $(addprefix .make/,test.mk fuzz.mk lint.mk interface.mk install.mk)
-include $(wildcard $(addprefix $(BUILD)/obj/,*/*.d */*/*.d */*/*/*.d))

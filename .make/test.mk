# The tests, and the coverage of lib/ that they reach.

.PHONY: test test-cpp test-ffi test-mpi test-readme test-linking coverage

TEST_SOURCES := $(filter-out tests/mpi/%,$(wildcard tests/*/test_*.c))
TEST_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/support/*.c) $(TEST_SOURCES))
COMMAND_PARTS := $(filter-out %/main.o,$(COMMAND_OBJECTS))
CHECK_LIBS = $$(pkg-config --libs check)

$(BUILD)/run-tests: $(TEST_OBJECTS) $(COMMAND_PARTS) $(BUILD)/libgdn.a
	@$(LINK) $(filter %.o,$^) $(BUILD)/libgdn.a $(CHECK_LIBS) $(COMMAND_LIBS) $(LIBS) -o $@

test: $(if $(ONLY),,test-cpp)
test: $(BUILD)/run-tests $(BUILD)/gdn ## the tests; ONLY=word keeps those whose path or name has it
	seq $(CORES) | xargs -P0 -I{} env TEST_SHARE={} TEST_SHARES=$(CORES) $(BUILD)/run-tests $(ONLY)

CPP_TESTS := $(patsubst %.cpp,$(BUILD)/cpp/%,$(notdir $(wildcard tests/*/test_*.cpp)))
vpath test_%.cpp $(wildcard tests/*/)

$(BUILD)/cpp/%: %.cpp $(wildcard include/gdn/* tests/cpp/*.hpp) $(BUILD)/libgdn.so
	$(build_cpp_program)

test-cpp: $(CPP_TESTS) ## only the C++ tests, each a program of its own
	@set -e; for program in $^; do echo "== $$program"; $$program; done

FFI_PREFIX = $(abspath $(BUILD))/ffi-prefix

test-ffi: all ## the Python and Rust examples, against an installed copy
	rm -rf $(FFI_PREFIX)
	@$(MAKE) -s install DESTDIR= PREFIX=$(FFI_PREFIX) LIBDIR=$(FFI_PREFIX)/lib
	PREFIX=$(FFI_PREFIX) bash examples/ffi/run.sh
	rm -rf $(FFI_PREFIX)

MPI_SOURCES := $(wildcard tests/mpi/*.c examples/mpi/*.c)
MPI_PROGRAMS := $(addprefix $(BUILD)/mpi/,$(subst /mpi/,-,$(basename $(MPI_SOURCES))))
MPI_FLAGS = $(addprefix -isystem ,$(shell mpicc --showme:incdirs))

# The ranks stay on this machine, and may outnumber its cores. A hang fails by the time limit.
MPIRUN = mpirun --oversubscribe --bind-to none --host localhost --timeout 120 \
    --mca pml ob1 --mca btl self,vader --mca btl_vader_single_copy_mechanism none \
    --mca plm isolated --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1 \
    $(if $(filter 0,$(shell id -u)),--allow-run-as-root)

define mpi_rule
$(BUILD)/mpi/$(1)-%: $(1)/mpi/%.c $(wildcard $(1)/mpi/*.h include/gdn/*) $(BUILD)/libgdn.so
	@mkdir -p $$(@D)
	$$(LINK) $$(BASE_FLAGS) $$(MPI_FLAGS) -I$(1) $$< $$(USE_SHARED) $$(shell mpicc --showme:link) -o $$@
endef
$(foreach folder,tests examples,$(eval $(call mpi_rule,$(folder))))

test-mpi: $(MPI_PROGRAMS) ## the MPI tests and examples, on 1, 2 and 4 ranks
	$(if $^,,$(error there are no programs in tests/mpi/ or examples/mpi/))
	@set -e; for program in $^; do for ranks in 1 2 4; do \
	    echo "== $$program on $$ranks"; $(MPIRUN) -n $$ranks $$program; done; done

test-readme: $(BUILD)/libgdn.so ## compile and run the programs in README.md and docs/
	CC='$(CC)' CXX='$(CXX)' bash tests/checks/readme.sh $(BUILD) README.md
	CC='$(CC)' CXX='$(CXX)' bash tests/checks/readme.sh $(BUILD) docs/getting-started.md
	CC='$(CC)' CXX='$(CXX)' bash tests/checks/readme.sh $(BUILD) docs/embedding.md

test-linking: all ## what the libraries export and pull in, and that they can live beside OpenBLAS
	CC='$(CC)' CXX='$(CXX)' bash tests/checks/linking.sh $(BUILD)

COVERAGE := $(BUILD)/coverage

# xxHash forces inlining that gcc cannot do at -Og.
coverage: $(TOOLS)/bin ## line coverage of lib/, which must reach 90%; the report is coverage/index.html
	@mkdir -p $(COVERAGE) && find $(COVERAGE) -name '*.gcda' -delete
	@$(MAKE) test BUILD=$(COVERAGE) CFLAGS=-Og COVER=--coverage \
	    CPPFLAGS=-DXXH_NO_INLINE_HINTS LDFLAGS=--coverage
	$(TOOLS)/bin/gcovr --root . --filter lib/ --gcov-ignore-parse-errors all --fail-under-line 90 \
	    --print-summary --html-details $(COVERAGE)/index.html $(COVERAGE)/obj/lib

# Only lib/ gets counters, since each test process writes out all that there are.
LIB_FLAGS += $(COVER)

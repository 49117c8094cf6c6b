# Fuzzing. A target is tests/fuzz/fuzz_NAME.c, and the inputs kept for it are in
# tests/fuzz/inputs/NAME/.

.PHONY: fuzz

FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ := $(BUILD)/fuzz
SECONDS ?= 60
FUZZ_MEGABYTES ?= 1024

# Each target also joins the test program, under a name of its own, to replay its kept inputs.
$(BUILD)/run-tests: $(foreach part,target replay,$(FUZZ_NAMES:%=$(BUILD)/obj/fuzz/%.$(part).o))

$(BUILD)/obj/fuzz/%.target.o: tests/fuzz/fuzz_%.c
	@mkdir -p $(@D)
	$(COMPILE) $(TEST_FLAGS) -O1 -DLLVMFuzzerTestOneInput=fuzz_$* -Wno-missing-prototypes -c $< -o $@

$(BUILD)/obj/fuzz/%.replay.o: tests/fuzz/replay.c
	@mkdir -p $(@D)
	$(COMPILE) $(TEST_FLAGS) -O1 -DLLVMFuzzerTestOneInput=fuzz_$* -DFUZZ_NAME='"$*"' -c $< -o $@

$(BUILD)/obj/tests/fuzz/fuzz_%.o: TEST_FLAGS += -Wno-missing-prototypes

# Coverage counters in the kernels' inner loops would only slow the search.
ifneq ($(findstring fuzzer,$(SANITIZE)),)
$(foreach variant,$(VARIANTS),$(BUILD)/obj/lib/%.$(variant).o): LIB_FLAGS += -fno-sanitize=fuzzer-no-link
endif

$(BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(COMMAND_PARTS) $(BUILD)/libgdn.a
	@$(LINK) -fsanitize=fuzzer $^ $(COMMAND_LIBS) $(LIBS) -o $@

fuzz: ## run libFuzzer on each target, or on ONLY=name, for SECONDS=60
	@$(MAKE) $(addprefix $(FUZZ)/fuzz_,$(or $(ONLY),$(FUZZ_NAMES))) BUILD=$(FUZZ) \
	    CC=clang-$(LLVM) CFLAGS='-O1 -gline-tables-only' SANITIZE=address,undefined,fuzzer-no-link
	@set -e; for name in $(or $(ONLY),$(FUZZ_NAMES)); do \
	    mkdir -p $(FUZZ)/corpus/$$name; \
	    ASAN_OPTIONS=allocator_may_return_null=1 $(FUZZ)/fuzz_$$name -max_total_time=$(SECONDS) \
	        -rss_limit_mb=$(FUZZ_MEGABYTES) -timeout=10 -artifact_prefix=$(FUZZ)/$$name- \
	        $(FUZZ_FLAGS) $(FUZZ)/corpus/$$name tests/fuzz/inputs/$$name; done

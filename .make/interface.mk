# What callers rely on: the ABI, pinned in tests/abi/, and the reference of the options.

.PHONY: abi abi-baseline docs docs-check

ABI := $(BUILD)/abi
PUBLIC_HEADERS := $(filter-out %/mpi.h,$(wildcard include/gdn/*.h))

$(BUILD)/checks/list_options: $(BUILD)/obj/tests/checks/list_options.o $(BUILD)/libgdn.so
	@mkdir -p $(@D)
	$(LINK) $< $(USE_SHARED) -o $@

$(BUILD)/options.md: $(BUILD)/checks/list_options
	$< reference >$@

docs: $(BUILD)/options.md ## write docs/options.md from the option tables
	cp $< docs/options.md

docs-check: $(BUILD)/options.md
	@diff -u docs/options.md $< || { echo 'docs/options.md is stale: run make docs'; false; }

$(ABI)/options.txt: $(BUILD)/checks/list_options
	@mkdir -p $(@D)
	$< pins >$@

$(ABI)/symbols.txt: $(BUILD)/libgdn.so
	@mkdir -p $(@D)
	nm -D --defined-only $< | awk '$$2 != "A" { print $$3 }' | LC_ALL=C sort >$@

# The constants are in unnamed enums, which no function's type leads abidiff to.
$(ABI)/constants.txt: $(PUBLIC_HEADERS)
	@mkdir -p $(@D)
	grep -ohE 'GDN_[A-Z0-9_]+ = -?[0-9]+' $^ | LC_ALL=C sort -u >$@

# The types are read from a stand-in that holds a pointer for each exported function and has seen only
# the public headers. Read from the library, they would bring along the insides of the handles.
$(ABI)/libgdn.abi: $(ABI)/symbols.txt $(PUBLIC_HEADERS)
	sed 's/@.*//; s/.*/typeof(&) *abi_&;/' $< | $(CC) -std=c23 -g -shared -nostdlib -fPIC \
	    $(addprefix -include ,$(PUBLIC_HEADERS)) -Iinclude -x c - -o $(ABI)/public.so
	abidw --no-corpus-path --no-comp-dir-path --no-show-locs --no-architecture \
	    --type-id-style hash --out-file $@ $(ABI)/public.so

ABI_FILES := $(addprefix $(ABI)/,symbols.txt constants.txt options.txt libgdn.abi)

abi: $(ABI_FILES) ## compare the ABI with the baseline in tests/abi/
	diff -u tests/abi/symbols.txt $(ABI)/symbols.txt
	diff -u tests/abi/constants.txt $(ABI)/constants.txt
	abidiff --no-added-syms tests/abi/libgdn.abi $(ABI)/libgdn.abi

abi-baseline: $(ABI_FILES) ## rewrite that baseline; within ABI 1, only to add to it
	cp $^ tests/abi/

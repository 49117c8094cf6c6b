# Installing and packaging.

.PHONY: install uninstall dist deb

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib

TO_BIN = $(DESTDIR)$(PREFIX)/bin
TO_LIB = $(DESTDIR)$(LIBDIR)
TO_INCLUDE = $(DESTDIR)$(PREFIX)/include/gdn
TO_MAN = $(DESTDIR)$(PREFIX)/share/man/man1
TO_DOC = $(DESTDIR)$(PREFIX)/share/doc/gdn

HEADERS := $(wildcard include/gdn/*)
DOCUMENTS := LICENSE $(wildcard docs/*.md docs/*.svg)
NOTICES := $(wildcard docs/licenses/*)
MANUALS := $(wildcard docs/*.1)

# The loader finds a library in a system folder only through its cache.
REFRESH_LOADER = $(if $(DESTDIR)$(filter-out /usr/%,$(LIBDIR))$(filter-out 0,$(shell id -u)),,ldconfig)

install: all ## install under PREFIX=/usr/local; LIBDIR and DESTDIR work as usual
	install -D -m 755 -t '$(TO_BIN)' $(BUILD)/gdn
	install -D -m 644 -t '$(TO_INCLUDE)' $(HEADERS)
	install -D -m 644 -t '$(TO_DOC)' $(DOCUMENTS)
	install -D -m 644 -t '$(TO_DOC)/licenses' $(NOTICES)
	install -D -m 644 -t '$(TO_MAN)' $(MANUALS)
	install -D -m 644 -t '$(TO_LIB)' $(BUILD)/libgdn.a
	install -m 644 $(BUILD)/$(SONAME) '$(TO_LIB)/libgdn.so.$(VERSION)'
	ln -sf libgdn.so.$(VERSION) '$(TO_LIB)/$(SONAME)'
	ln -sf $(SONAME) '$(TO_LIB)/libgdn.so'
	sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@LIBDIR@|$(LIBDIR:$(PREFIX)/%=$${prefix}/%)|' \
	    -e 's|@VERSION@|$(VERSION)|' -e 's|@LIBS@|$(LIBS)|' gdn.pc.in | \
	    install -D -m 644 /dev/stdin '$(TO_LIB)/pkgconfig/gdn.pc'
	$(REFRESH_LOADER)

within = $(foreach file,$(notdir $(2)),'$(1)/$(file)')

uninstall: ## remove what install put there, given the same variables
	rm -f '$(TO_BIN)/gdn' '$(TO_LIB)/pkgconfig/gdn.pc' $(call within,$(TO_MAN),$(MANUALS)) \
	    $(call within,$(TO_LIB),libgdn.a libgdn.so $(SONAME) libgdn.so.$(VERSION)) \
	    $(call within,$(TO_INCLUDE),$(HEADERS)) $(call within,$(TO_DOC),$(DOCUMENTS)) \
	    $(call within,$(TO_DOC)/licenses,$(NOTICES))
	for folder in '$(TO_INCLUDE)' '$(TO_DOC)/licenses' '$(TO_DOC)'; do \
	    [ ! -d "$$folder" ] || rmdir --ignore-fail-on-non-empty "$$folder"; done
	$(REFRESH_LOADER)

dist: ## a source tarball of the latest commit
	@mkdir -p $(BUILD)
	git archive --prefix=gdn-$(VERSION)/ -o $(BUILD)/gdn-$(VERSION).tar.gz HEAD

deb: all ## a Debian package of the libraries, the headers and the command
	rm -rf $(BUILD)/deb
	@$(MAKE) -s install DESTDIR=$(abspath $(BUILD))/deb/root PREFIX=/usr LIBDIR=/usr/lib/$(MULTIARCH)
	sh .make/deb.sh $(BUILD)/deb $(VERSION)

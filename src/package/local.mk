# The ways that htt arrives on a machine: `make install`, `make static` and `make deb`.

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
bashcompletion_DATA = %D%/htt
zshcompletion_DATA = %D%/_htt

%D%/htt: htt$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && ./htt --completions bash >$@.new && mv $@.new $@
%D%/_htt: htt$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && ./htt --completions zsh >$@.new && mv $@.new $@

# The linker warns that getpwuid and getgrgid load plug-ins. static.c sees to it that none is.
EXTRA_PROGRAMS += htt-static
htt_static_SOURCES = $(htt_SOURCES) %D%/static.c
htt_static_LDFLAGS = -static -s
htt_static_LDADD = libui.a libhtt.a $(STATIC_LIBS)

static: htt-static$(EXEEXT)
	@echo "Made $(abs_builddir)/htt-static"

deb: all
	rm -rf deb-root
	$(MAKE) $(AM_MAKEFLAGS) install-strip DESTDIR='$(abs_builddir)/deb-root' prefix=/usr \
		zshcompletiondir=/usr/share/zsh/vendor-completions
	$(srcdir)/%D%/make-deb $(PACKAGE_VERSION) deb-root
	rm -rf deb-root

EXTRA_DIST += %D%/make-deb
CLEANFILES += $(bashcompletion_DATA) $(zshcompletion_DATA) htt_*.deb

.PHONY: static deb

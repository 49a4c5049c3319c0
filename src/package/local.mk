# The ways that htt arrives on a machine: `make install`, `make static` and `make deb`.

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
if COMPLETIONS
bashcompletion_DATA = %D%/htt
zshcompletion_DATA = %D%/_htt
endif

%D%/htt: htt$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(HTT_FOR_BUILD) --completions bash >$@.new && mv $@.new $@
%D%/_htt: htt$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(HTT_FOR_BUILD) --completions zsh >$@.new && mv $@.new $@

# The linker warns that getpwuid and getgrgid load plug-ins. static.c sees to it that none is.
EXTRA_PROGRAMS += htt-static
htt_static_SOURCES = $(htt_SOURCES) %D%/static.c
htt_static_LDFLAGS = -static -s
htt_static_LDADD = libui.a libhtt.a $(STATIC_LIBS)

static: htt-static$(EXEEXT)
	@echo "Made $(abs_builddir)/htt-static"

# A cross build against a sysroot tells dpkg-shlibdeps of its libraries in SHLIBDEPS_FLAGS.
deb: all
	rm -rf deb-root
	$(MAKE) $(AM_MAKEFLAGS) install-strip DESTDIR='$(abs_builddir)/deb-root' prefix=/usr \
		zshcompletiondir=/usr/share/zsh/vendor-completions
	$(srcdir)/%D%/make-deb $(PACKAGE_VERSION) $(host_cpu) deb-root $(SHLIBDEPS_FLAGS)
	rm -rf deb-root

EXTRA_DIST += %D%/make-deb
CLEANFILES += $(bashcompletion_DATA) $(zshcompletion_DATA) htt_*.deb

.PHONY: static deb

noinst_LIBRARIES += libui.a
libui_a_SOURCES = \
	%D%/alerts.c \
	%D%/columns.c %D%/columns.h \
	%D%/commands.c \
	%D%/fleet.c %D%/fleet.h \
	%D%/footer.c %D%/footer.h \
	%D%/header.c %D%/header.h \
	%D%/keymap.c %D%/keymap.h \
	%D%/playback.c %D%/playback.h \
	%D%/rows.c %D%/rows.h \
	%D%/saving.c %D%/saving.h \
	%D%/state.c %D%/state.h \
	%D%/terminal.c %D%/terminal.h \
	%D%/theme.c %D%/theme.h \
	%D%/timeline.c %D%/timeline.h \
	%D%/ui.c %D%/ui.h \
	%D%/view.c %D%/view.h \
	%D%/draw/canvas.c %D%/draw/canvas.h \
	%D%/draw/chart.c %D%/draw/chart.h \
	%D%/draw/cursor.c %D%/draw/cursor.h \
	%D%/draw/names.c %D%/draw/names.h \
	%D%/draw/strip.c %D%/draw/strip.h \
	%D%/draw/table.c %D%/draw/table.h \
	%D%/views/detail.c \
	%D%/views/findings.c \
	%D%/views/flame.c %D%/views/flame.h \
	%D%/views/frames.c %D%/views/frames.h \
	%D%/views/function.c \
	%D%/views/help.c \
	%D%/views/locks.c \
	%D%/views/picker.c \
	%D%/views/pool.c \
	%D%/views/pools.c \
	%D%/views/processes.c \
	%D%/views/stacks.c %D%/views/stacks.h \
	%D%/views/threads.c \
	%D%/views/views.h

# Built into the program, and installed as examples to start a theme from.
themesdir = $(pkgdatadir)/themes
dist_themes_DATA = themes/dark.ini themes/light.ini themes/high-contrast.ini themes/mono.ini
%D%/theme.$(OBJEXT): $(dist_themes_DATA)

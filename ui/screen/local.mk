libui_a_SOURCES += \
	%D%/commands.c \
	%D%/gathering.c %D%/gathering.h \
	%D%/keymap.c %D%/keymap.h \
	%D%/playback.c %D%/playback.h \
	%D%/saving.c %D%/saving.h \
	%D%/state.c %D%/state.h \
	%D%/view.c %D%/view.h \
	%D%/visits.c %D%/visits.h

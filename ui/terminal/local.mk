libui_a_SOURCES += \
	%D%/action.h \
	%D%/canvas.c %D%/canvas.h \
	%D%/terminal.c %D%/terminal.h \
	%D%/theme.c %D%/theme.h

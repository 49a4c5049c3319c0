libui_a_SOURCES += \
	%D%/fleet.c %D%/fleet.h \
	%D%/timeline.c %D%/timeline.h

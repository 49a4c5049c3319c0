libui_a_SOURCES += \
	%D%/diagnosis.c %D%/diagnosis.h \
	%D%/fleet.c %D%/fleet.h \
	%D%/snapshots.c %D%/snapshots.h \
	%D%/timeline.c %D%/timeline.h

libhtt_a_SOURCES += \
	%D%/reading.c %D%/reading.h \
	%D%/registry.c %D%/registry.h \
	%D%/roll.c %D%/roll.h \
	%D%/tasks.c %D%/tasks.h

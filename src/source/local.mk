libhtt_a_SOURCES += \
	%D%/live/jobs.c %D%/live/jobs.h \
	%D%/port.h \
	%D%/source.c %D%/source.h

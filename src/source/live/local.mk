libhtt_a_SOURCES += \
	%D%/live.c %D%/live.h \
	%D%/selector.c %D%/selector.h

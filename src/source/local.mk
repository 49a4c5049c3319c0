libhtt_a_SOURCES += \
	%D%/port.h \
	%D%/source.c %D%/source.h

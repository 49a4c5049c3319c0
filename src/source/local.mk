libhtt_a_SOURCES += \
	%D%/lines.c %D%/lines.h \
	%D%/port.h \
	%D%/relay.c %D%/relay.h \
	%D%/results.c %D%/results.h \
	%D%/source.c %D%/source.h

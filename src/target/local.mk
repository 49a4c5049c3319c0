libhtt_a_SOURCES += \
	%D%/capture.c %D%/capture.h \
	%D%/maps.c %D%/maps.h \
	%D%/memory.c %D%/memory.h \
	%D%/rest.h

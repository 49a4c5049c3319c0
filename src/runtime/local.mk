libhtt_a_SOURCES += \
	%D%/exports.c %D%/exports.h \
	%D%/reader.c %D%/reader.h \
	%D%/runtime.h

include %D%/hotspot/local.mk

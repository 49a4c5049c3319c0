libhtt_a_SOURCES += \
	%D%/jvm.h

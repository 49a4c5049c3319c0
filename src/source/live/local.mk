libhtt_a_SOURCES += \
	%D%/live.h

libhtt_a_SOURCES += \
	%D%/unwinder.h

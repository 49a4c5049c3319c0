libhtt_a_SOURCES += \
	%D%/condition.c %D%/condition.h \
	%D%/filter.c %D%/filter.h \
	%D%/trigger.c %D%/trigger.h

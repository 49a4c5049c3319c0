libhtt_a_SOURCES += \
	%D%/archive.c %D%/archive.h \
	%D%/condition.c %D%/condition.h \
	%D%/filter.c %D%/filter.h \
	%D%/lines.c %D%/lines.h \
	%D%/reader.c %D%/reader.h \
	%D%/recorder.c %D%/recorder.h \
	%D%/relay.c %D%/relay.h \
	%D%/replay.c %D%/replay.h \
	%D%/survey.c %D%/survey.h \
	%D%/tape.c %D%/tape.h \
	%D%/trigger.c %D%/trigger.h

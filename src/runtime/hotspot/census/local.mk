libhtt_a_SOURCES += \
	%D%/census.c %D%/census.h \
	%D%/class_table.c %D%/class_table.h \
	%D%/estimate.c \
	%D%/graph.c %D%/graph.h \
	%D%/header.h \
	%D%/histogram.c %D%/histogram.h \
	%D%/holders.c %D%/holders.h \
	%D%/instances.c %D%/instances.h \
	%D%/job.c %D%/job.h \
	%D%/loaders.c %D%/loaders.h \
	%D%/marking.c %D%/marking.h \
	%D%/paths.c %D%/paths.h \
	%D%/regions.c %D%/regions.h \
	%D%/roots.c %D%/roots.h \
	%D%/spaces.c %D%/spaces.h \
	%D%/tally.c %D%/tally.h \
	%D%/unexported.h \
	%D%/walker.c %D%/walker.h

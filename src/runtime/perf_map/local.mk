libhtt_a_SOURCES += \
	%D%/map_file.c %D%/map_file.h \
	%D%/perf_map.c %D%/perf_map.h

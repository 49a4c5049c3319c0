libhtt_a_SOURCES += \
	%D%/call_tree.c %D%/call_tree.h \
	%D%/columns.c %D%/columns.h \
	%D%/distinct.c %D%/distinct.h \
	%D%/doing.c %D%/doing.h \
	%D%/findings.c %D%/findings.h \
	%D%/folding.c %D%/folding.h \
	%D%/grouping.c %D%/grouping.h \
	%D%/hot_frames.c %D%/hot_frames.h \
	%D%/locks.c %D%/locks.h \
	%D%/pools.c %D%/pools.h \
	%D%/profile.c %D%/profile.h \
	%D%/task_words.c %D%/task_words.h \
	%D%/ranking.c %D%/ranking.h \
	%D%/wait_graph.c %D%/wait_graph.h \
	%D%/wait_words.c %D%/wait_words.h \
	%D%/format.c %D%/format.h

libhtt_a_SOURCES += \
	%D%/call_tree.h %D%/distinct.h %D%/doing.h %D%/findings.h %D%/grouping.h %D%/hot_frames.h \
	%D%/locks.h %D%/pools.h %D%/profile.h %D%/spell.h

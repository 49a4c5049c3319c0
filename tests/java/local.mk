EXTRA_DIST += tests/support/java.py tests/support/java_dump.py tests/support/opensearch.py \
	%D%/targets/Busy.java %D%/targets/Crowd.java %D%/targets/Incident.java \
	%D%/targets/Loader.java %D%/targets/Plugin0000000.java %D%/targets/Resting.java \
	%D%/targets/Stage.java %D%/targets/Turmoil.java %D%/targets/newer/Upcall.java \
	%D%/targets/newer/Virtual.java

EXTRA_DIST += tests/support/java.py tests/support/java_dump.py tests/support/opensearch.py \
	%D%/targets/Busy.java %D%/targets/Crowd.java %D%/targets/Incident.java \
	%D%/targets/Loader.java %D%/targets/Plugin0000000.java %D%/targets/Resting.java \
	%D%/targets/Stage.java %D%/targets/Turmoil.java %D%/targets/newer/Upcall.java \
	%D%/targets/newer/Tasks.java %D%/targets/newer/Virtual.java
EXTRA_DIST += %D%/targets/Hoard.java %D%/targets/Initialisers.java %D%/targets/Moving.java \
	%D%/targets/Pools.java %D%/targets/Waits.java %D%/targets/newer/Unmounted.java \
	%D%/test_full_heap.py %D%/test_pools.py %D%/test_waits.py
EXTRA_DIST += %D%/targets/Specimen.java %D%/conftest.py \
	%D%/test_at_rest.py %D%/test_incidents.py %D%/test_opensearch.py %D%/test_running.py \
	%D%/test_sick.py %D%/test_tasks.py

# It needs a JVM to record, so pytest runs it, once for each JDK that there is.
check_PROGRAMS += %D%/test_damage
%C%_test_damage_SOURCES = %D%/test_damage.c %D%/fake_jvm.c %D%/fake_jvm.h
%C%_test_damage_LDADD = $(UNIT_LIBS)

UNIT_TESTS += %D%/test_command_line
%C%_test_command_line_LDADD = $(UNIT_LIBS)

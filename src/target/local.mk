libhtt_a_SOURCES += \
	%D%/capture.c %D%/capture.h \
	%D%/call_object.c %D%/call_object.h \
	%D%/cgroup.c %D%/cgroup.h \
	%D%/cpu.h %D%/cpu_aarch64.h %D%/cpu_other.h %D%/cpu_x86_64.h \
	%D%/credentials.c %D%/credentials.h \
	%D%/descriptors.c %D%/descriptors.h \
	%D%/file_locks.c %D%/file_locks.h \
	%D%/files.c %D%/files.h \
	%D%/machine.c %D%/machine.h \
	%D%/maps.c %D%/maps.h \
	%D%/memory.c %D%/memory.h \
	%D%/outer_stack.c %D%/outer_stack.h \
	%D%/perf.c %D%/perf.h \
	%D%/poll_set.c %D%/poll_set.h \
	%D%/proc_text.c %D%/proc_text.h \
	%D%/process.c %D%/process.h \
	%D%/syscall.c %D%/syscall.h \
	%D%/pressure.c %D%/pressure.h \
	%D%/process_facts.c %D%/process_facts.h \
	%D%/process_names.c %D%/process_names.h \
	%D%/procps.h \
	%D%/registers.h \
	%D%/process_table.c %D%/process_table.h \
	%D%/rights.c %D%/rights.h \
	%D%/stop.c %D%/stop.h \
	%D%/task.c %D%/task.h \
	%D%/timeouts.c %D%/timeouts.h

if LIBPROCPS
libhtt_a_SOURCES += %D%/procps_3.c
else
libhtt_a_SOURCES += %D%/procps_4.c
endif

if X86_64
libhtt_a_SOURCES += %D%/cpu_x86_64.c
endif
if AARCH64
libhtt_a_SOURCES += %D%/cpu_aarch64.c
endif
if OTHER_CPU
libhtt_a_SOURCES += %D%/cpu_other.c
endif

include %D%/peers/local.mk

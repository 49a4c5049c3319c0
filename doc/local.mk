dist_man_MANS = %D%/htt.1
dist_doc_DATA = README %D%/architecture.md %D%/hosts.md %D%/java.md %D%/json.md \
	%D%/machine.md %D%/measurement.md %D%/performance.md %D%/permissions.md %D%/platforms.md \
	%D%/recipes.md %D%/recording.md %D%/reports.md %D%/screen.md %D%/tasks.md
dist_doc_DATA = README
dist_doc_DATA += %D%/architecture.md
dist_doc_DATA += %D%/hosts.md
dist_doc_DATA += %D%/java.md
dist_doc_DATA += %D%/json.md
dist_doc_DATA += %D%/machine.md
dist_doc_DATA += %D%/measurement.md
dist_doc_DATA += %D%/performance.md
dist_doc_DATA += %D%/permissions.md
dist_doc_DATA += %D%/platforms.md
dist_doc_DATA += %D%/recipes.md
dist_doc_DATA += %D%/recording.md
dist_doc_DATA += %D%/reports.md
dist_doc_DATA += %D%/screen.md
dist_doc_DATA += %D%/tasks.md
dist_doc_DATA = README %D%/architecture.md %D%/heap.md %D%/hosts.md %D%/java.md %D%/json.md \
	%D%/measurement.md %D%/performance.md %D%/permissions.md %D%/recipes.md %D%/recording.md \
	%D%/platforms.md %D%/reports.md %D%/screen.md
	%D%/reports.md %D%/screen.md %D%/tasks.md
	%D%/machine.md %D%/measurement.md %D%/performance.md %D%/permissions.md %D%/recipes.md %D%/recording.md \
	%D%/reports.md %D%/screen.md

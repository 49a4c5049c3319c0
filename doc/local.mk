dist_man_MANS = %D%/htt.1
dist_doc_DATA = README %D%/architecture.md %D%/hosts.md %D%/java.md %D%/json.md \
	%D%/machine.md %D%/measurement.md %D%/performance.md %D%/permissions.md %D%/platforms.md \
	%D%/recipes.md %D%/recording.md %D%/reports.md %D%/screen.md %D%/tasks.md

EXTRA_DIST += tests/support/go.py %D%/targets/foreign.go %D%/targets/offsets.go \
	%D%/targets/scene.go %D%/test_layout.py

# make demo           opens the synthetic GPU pair
# make samples        writes that pair, the synthetic job, counter report and memory snapshot again
# make check-samples  checks the generators' types, and that they write what is committed; it needs mypy
GENERATE_SAMPLES := python3 -B samples/gpu/generator/generate.py

.PHONY: demo samples check-samples
demo: $(PROGRAM)
	$(PROGRAM) samples/gpu/synthetic-eager.json.gz samples/gpu/synthetic-compiled.json.gz

samples:
	$(GENERATE_SAMPLES) samples/gpu
	python3 -B samples/counters/generate.py samples/counters
	python3 -B samples/memory/generate.py samples/memory

# The text is compared, since gzip's bytes depend on the version of zlib.
check-samples:
	mypy --strict --cache-dir build/mypy samples/gpu/generator
	$(GENERATE_SAMPLES) build/samples
	cd build/samples && for file in $$(find . -name '*.gz'); do zcmp $$file $(CURDIR)/samples/gpu/$$file || exit 1; done
	mypy --strict --cache-dir build/mypy samples/counters/generate.py
	python3 -B samples/counters/generate.py build/samples
	cmp build/samples/synthetic-gemm.ncu-rep samples/counters/synthetic-gemm.ncu-rep
	mypy --strict --cache-dir build/mypy samples/memory/generate.py
	python3 -B samples/memory/generate.py build/samples
	cmp build/samples/synthetic-oom.pickle samples/memory/synthetic-oom.pickle

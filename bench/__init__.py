"""Benchmarks. Each of these prints Markdown tables, for all of its sections or for those named as arguments:

    python -m bench.reproduce [SECTION...]    accuracy beside published figures    make reproduce SECTIONS=...
    python -m bench.speed [SECTION...]        speed beside peers                   make bench SECTIONS=...
    python -m bench.features [SECTION...]     the cost of every feature            make bench-features SECTIONS=...

Environment variables:

    EMOTOOLS_DATA    the directory of the data sets [../shared/data]
    BENCH_SCALE      a factor for the input sizes of speed and features, such as 0.01 for a smoke test [1]
    BENCH_RUNS       the number of runs of each measurement [1 to 7, by measurement]
    BASELINE         another checkout, for the section `baseline` of speed
    TORCH_PYTHON     a Python with training/requirements.txt, for the section `neural` of speed

Generated input is cached in build/bench.
"""

# Rebuild the trained files in emotools/data: `make training`, from the top of the checkout. CUDA is used if present.
# Each step keeps its progress in $(BUILD), so an interrupted run resumes. training/config.py lists the settings.
#
# `make training SMOKE=1` runs every step of the models on a small encoder and a fraction of the data, and writes to
# build/training-smoke only. It omits the parser and the mappings, which have no reduced scale.
ENVIRONMENT ?= build/training
TORCH ?= $(ENVIRONMENT)/venv/bin/python
export OMP_WAIT_POLICY := PASSIVE

ifdef SMOKE
BUILD ?= build/training-smoke
export TRAINING_OUTPUT_DIRECTORY := $(BUILD)/data
export TRAINING_TEACHER_ENCODER := sentence-transformers/all-MiniLM-L6-v2
export TRAINING_STUDENT_ENCODER := sentence-transformers/all-MiniLM-L6-v2
export TRAINING_DATA_FRACTION := 0.004
export TRAINING_MAX_SECONDS := 10
STEPS := contextual_export fast export
else
BUILD ?= build/training
STEPS := contextual_export fast export parser mapping
endif
export TRAINING_BUILD_DIRECTORY := $(BUILD)

.PHONY: all
all: $(STEPS:%=$(BUILD)/%.done)
	$(PLAIN) -m training.leak_check

# transformers needs an older tokenizers than the neural scorer, so PyTorch has an environment of its own.
$(ENVIRONMENT)/venv.done: training/requirements.txt
	$(PYTHON) -m venv $(ENVIRONMENT)/venv
	$(TORCH) -m pip install --quiet --requirement $<
	touch $@

# Without micromamba, download the corpora that training/unlabelled.py names with NLTK, and set NLTK_DATA.
$(ENVIRONMENT)/corpora.done:
	[ -n "$$NLTK_DATA" ] || micromamba create --yes --quiet --prefix $(abspath $(@D))/nltk --channel conda-forge --no-deps nltk_data
	mkdir -p $(@D) && touch $@

$(patsubst %,$(BUILD)/%.done,people prepare contextual_prepare contextual_export parser mapping): $(BUILD)/%.done:
	$(PLAIN) -m training.$*
	mkdir -p $(@D) && touch $@

$(patsubst %,$(BUILD)/%.done,token_ids teacher label contextual neural export fast): $(BUILD)/%.done: | $(ENVIRONMENT)/venv.done
	$(TORCH) -m training.$*
	touch $@

$(BUILD)/prepare.done: $(BUILD)/people.done | $(ENVIRONMENT)/corpora.done
$(BUILD)/token_ids.done $(BUILD)/teacher.done: $(BUILD)/prepare.done
$(BUILD)/label.done: $(BUILD)/teacher.done $(BUILD)/token_ids.done
$(BUILD)/fast.done $(BUILD)/neural.done: $(BUILD)/label.done
$(BUILD)/contextual_prepare.done: $(BUILD)/prepare.done
$(BUILD)/contextual.done: $(BUILD)/contextual_prepare.done $(BUILD)/label.done
$(BUILD)/contextual_export.done: $(BUILD)/contextual.done
$(BUILD)/export.done: $(BUILD)/neural.done
$(BUILD)/mapping.done: $(BUILD)/fast.done $(BUILD)/contextual_export.done

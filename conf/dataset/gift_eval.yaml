# dataset=gift_eval dataset.name=solar/D, with its short-term test windows. dataset.path may name a local copy.
source: gift_eval

"""Which cell types respond to a condition, judged on donors that HSS-LDA has not seen."""

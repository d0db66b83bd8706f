"""Training, fair evaluation and reports on a labelled data set."""

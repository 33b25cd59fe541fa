"""Threshold units, linear classifiers, backpropagation and multilayer perceptrons."""

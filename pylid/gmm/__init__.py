"""Gaussian mixtures: likelihoods, ML, MAP, MMI and HLDA."""

"""Fitted models: plain data that predicts. They know nothing of estimators."""

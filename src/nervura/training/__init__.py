"""The base estimator and its trainers, schedules, optimizer and parameter constraints."""

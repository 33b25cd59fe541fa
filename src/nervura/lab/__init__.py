"""The lab: a local web server that runs the estimators step by step and sends scenes to a page."""

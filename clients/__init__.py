"""Real programs, unmodified, on tadoru and on the libraries that they were written for.

Each other module here is one client. Its `results(scratch)` imports the client, uses it, and
returns a dict of anything that JSON holds. `scratch` is a folder that both runs share, tadoru's
first. Numbers must be equal, or within the module's TOLERANCE.
"""

"""The one training loop, shared by variational models, kernel alignment and Born machines.

`settings` is light to import; `loop` needs Numba.
"""

"""The `refresh` spider."""

# A page score that moves by more than this share is a change. It is the paper's figure.
REFRESH_SCORE_CHANGE = 0.1

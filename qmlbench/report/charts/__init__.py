"""The figures. Each function takes a part of the results and yields the charts that it supports."""

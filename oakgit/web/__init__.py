"""The Activities page: parse, call one operation, render."""

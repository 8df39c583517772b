"""The web page: parse, call one operation, render."""

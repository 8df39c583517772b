"""The coding agents that oak supports: one adapter each, and installing oak into their settings."""

"""What speaks for a memory and against it: confidence and drift."""

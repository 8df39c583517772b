"""Import, export and backup. `importing` lists the importers, one module for each format."""

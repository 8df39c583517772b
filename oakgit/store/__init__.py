"""`Store` and its catalog: the records as the files now have them."""

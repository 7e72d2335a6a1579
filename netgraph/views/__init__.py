"""What people look at: the picture and the report."""

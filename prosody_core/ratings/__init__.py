"""Reading tables, their rating columns, and folders of rated recordings."""

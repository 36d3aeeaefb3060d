"""Videos, folders of pictures, pose files and question files."""

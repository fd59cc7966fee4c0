"""What is stored, as plain data: records, results folders, and the files that users write."""

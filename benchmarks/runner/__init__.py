"""`shadowfill bench`: suites become jobs, jobs run in processes of their own, and their rows are kept."""

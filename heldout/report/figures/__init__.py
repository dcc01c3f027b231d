"""The report's figures, as matplotlib `Figure` objects. Importing any module here imports matplotlib."""

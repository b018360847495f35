"""Reading users' tables and labelled sets, and writing exports."""

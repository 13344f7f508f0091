"""Files in and out. Each format is translated here, and nothing else knows its name."""

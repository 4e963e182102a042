"""What an output folder holds, and the rules for lateness and attempts."""

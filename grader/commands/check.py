from lassocheck.checks.command import command

__all__ = ["command"]

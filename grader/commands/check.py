from lassocheck.checks.self_check.command import command

__all__ = ["command"]

"""What people read: the terminal, STATE.md and REPORT.md."""
